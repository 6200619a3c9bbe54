#include "model/language/prompt.h"

#include "model/data/text/language_dataset.h"
#include "model/data/text/tokeniser.h"
#include "model/formats/annotations.h"

#include <algorithm>

namespace moduscope {
namespace {

void requireRoom(const std::vector<int64_t>& ids, int64_t most, std::string_view what)
{
    if (std::ssize(ids) > most)
        fail("the ", what, " has ", counted(std::ssize(ids), "token"), ", but the model takes ",
             groupedDigits(most), " at most");
}

} // namespace

std::vector<int64_t> EncodedPrompt::questions() const
{
    if (kind != LanguageKind::Masked)
        return {std::ssize(scored()) - 1};
    std::vector<int64_t> masks;
    for (int64_t position = 0; position < std::ssize(row.ids); ++position) {
        if (row.ids[position] == vocabulary->mask)
            masks.push_back(position);
    }
    return masks;
}

NamedTensors EncodedPrompt::inputsFor(const Network& network) const
{
    return TextInputs(network).tensorsFor(std::array{&row}, padId);
}

EncodedPrompt encodePrompt(const Network& network, const Prompt& prompt,
                           const std::string& tokenizer, const Progress& progress)
{
    using Form = Tokenizer::Form;
    if (prompt.text.empty())
        fail("the prompt is empty");
    const TextInputs inputs(network);
    const Tokenizer source(network, tokenizer);
    EncodedPrompt encoded{languageKindOf(network), source.vocabulary(progress)};
    const Vocabulary& vocabulary = *encoded.vocabulary;
    const bool hasDecoder = encoded.kind == LanguageKind::EncoderDecoder;
    if (prompt.isChat && !vocabulary.hasChatTemplate)
        fail("the tokenizer has no chat template");
    if (!prompt.target.empty() && !hasDecoder)
        fail("only an encoder-decoder model takes a target beside the text");

    const bool isMasked = encoded.kind == LanguageKind::Masked;
    const Tokens tokens =
        source.tokenisePrompt(isMasked ? vocabulary.withOwnMask(prompt.text) : prompt.text,
                              prompt.isChat ? Form::Chat : Form::Text, progress);
    encoded.row.ids = tokens.idsOf(0);
    encoded.padId = tokens.hasPadToken ? tokens.padId : 0;
    if (encoded.row.ids.empty())
        fail("the prompt is empty, as the tokenizer makes no token of it");
    encoded.context = contextOf(inputs.longest, vocabulary);
    requireRoom(encoded.row.ids, encoded.context, "prompt");
    if (isMasked && encoded.questions().empty())
        fail("the model fills in masks, so write [MASK] where a word is missing");

    encoded.ends = annotationsOf(network).language.ends;
    if (encoded.ends.empty() && vocabulary.end)
        encoded.ends = {*vocabulary.end};
    if (hasDecoder) {
        std::vector<int64_t>& ids = encoded.row.decoderIds;
        if (!prompt.target.empty())
            ids = source.tokenisePrompt(prompt.target, Form::Target, progress).idsOf(0);
        // The answer is to go on.
        if (!ids.empty() && ids.back() == vocabulary.end)
            ids.pop_back();
        ids.insert(ids.begin(), decoderStartOf(network));
        encoded.context = contextOf(inputs.longestForDecoder, vocabulary);
        requireRoom(ids, encoded.context, "target");
    }
    return encoded;
}

} // namespace moduscope
