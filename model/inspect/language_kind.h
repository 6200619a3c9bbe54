#pragma once

#include "model/core/network.h"

namespace moduscope {

/// Which tokens a model scores its vocabulary for.
enum class LanguageKind {
    /// It does not score its vocabulary.
    None,
    /// At each position, the next one.
    Causal,
    /// Those that are masked.
    Masked,
    /// At each position of a second text, the next one.
    EncoderDecoder,
};

/// It goes by the classes of transformers. Any other model that takes token ids, and whose last
/// layer is as wide as its largest embedding is long, counts as causal.
LanguageKind languageKindOf(const Network& network);

/// Runs a model that only counts as causal, and throws Error if later tokens change its scores.
void requireNoReadingAhead(const Network& network, const Progress& progress);

/// The token ids of the first sample among a model's inputs: those of the text, or else those of
/// the decoder. Empty if there are none.
std::vector<int64_t> tokenIdsIn(const NamedTensors& inputs, bool ofDecoder = false);

} // namespace moduscope
