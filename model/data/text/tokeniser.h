#pragma once

#include "model/data/text/corpus.h"

namespace moduscope {

/// A corpus as a model's tokenizer sees it, without padding.
struct Tokens {
    struct Token {
        int32_t id = 0;
        /// Which text of a pair it is from, where the tokenizer tells the model.
        int32_t type = 0;
        /// The index of its word, or -1 for a special token.
        int32_t word = -1;
    };

    std::vector<Token> all;
    /// By sample, where its tokens start in `all`, and lastly the end.
    std::vector<size_t> starts = {0};
    /// Of the ids that occur.
    std::unordered_map<int32_t, std::string> texts;
    int32_t padId = 0;
    bool padsLeft = false;
    /// The tokenizer has a token that means padding and nothing else.
    bool hasPadToken = false;
    /// The length that samples were cut to.
    int64_t limit = 0;
    int64_t truncatedSamples = 0;
    int64_t truncatedWords = 0;
    std::string tokenizer;
    /// Those that the tokenizer was read from.
    Strings files;

    std::span<const Token> of(int64_t sample) const
    {
        return std::span(all).subspan(starts.at(sample), starts.at(sample + 1) - starts[sample]);
    }
};

/// Uses the tokenizer of the options, or else the model's. That takes Python, unless the user's
/// cache has the result for the same text, tokenizer and settings. No sample gets more than
/// `limit` tokens, nor more than the tokenizer allows.
Tokens tokenise(const Corpus& corpus, int64_t limit, const DataRequest& request);

} // namespace moduscope
