#pragma once

#include "model/data/text/corpus.h"
#include "model/data/text/vocabulary.h"

namespace moduscope {

// Data for a language model, whose labels are the tokens that it should predict at each position.

/// For a causal model: one stream without special tokens, in windows that do not overlap.
std::shared_ptr<Dataset> openPlainText(std::string text, const DataRequest& request);

/// Each sample is a text and what should follow it, answer it or fill its masks. For a causal model
/// it may be a text alone.
std::shared_ptr<Dataset> openTextPairs(const Corpus& corpus, const DataRequest& request);

/// How many tokens a language model takes at most: as its file says, or else its tokenizer.
int64_t contextOf(int64_t ofFile, const Vocabulary& vocabulary);

/// The token that an encoder-decoder model's decoder starts from. Throws Error if that is unknown.
int64_t decoderStartOf(const Network& network);

} // namespace moduscope
