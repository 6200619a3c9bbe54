#pragma once

#include "model/data/text/text_inputs.h"
#include "model/data/text/vocabulary.h"
#include "model/inspect/language_kind.h"

namespace moduscope {

/// What someone types for a text model.
struct Prompt {
    std::string text;
    /// For an encoder-decoder model, the start of its answer.
    std::string target;
    /// The text is a user's turn in the tokenizer's chat template.
    bool isChat = false;

    bool operator==(const Prompt&) const = default;
};

/// A prompt as a model takes it.
struct EncodedPrompt {
    LanguageKind kind = LanguageKind::None;
    std::shared_ptr<const Vocabulary> vocabulary;
    TextRow row;
    int64_t padId = 0;
    /// How many tokens the part that gets continued may have, and those that end it.
    int64_t context = 0;
    std::vector<int64_t> ends;

    /// The ids whose positions the model scores: the decoder's, if it has one.
    const std::vector<int64_t>& scored() const
    {
        return kind == LanguageKind::EncoderDecoder ? row.decoderIds : row.ids;
    }
    /// Where it is asked for a token: at each mask, or else at the end.
    std::vector<int64_t> questions() const;
    NamedTensors inputsFor(const Network& network) const;
};

/// `tokenizer` is as in DataOptions. Throws Error for a prompt that is empty or too long, or lacks
/// the mask that the model needs.
EncodedPrompt encodePrompt(const Network& network, const Prompt& prompt,
                           const std::string& tokenizer, const Progress& progress);

} // namespace moduscope
