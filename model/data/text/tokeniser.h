#pragma once

#include "model/core/network.h"
#include "model/data/text/vocabulary.h"

namespace moduscope {

/// Texts as a model's tokenizer sees it, without padding.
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
    int32_t padId = 0;
    bool padsLeft = false;
    /// The tokenizer has a token that means padding and nothing else.
    bool hasPadToken = false;
    /// The length that samples were cut to.
    int64_t limit = 0;
    int64_t truncatedSamples = 0;
    int64_t truncatedWords = 0;

    std::span<const Token> of(int64_t sample) const
    {
        return std::span(all).subspan(starts.at(sample), starts.at(sample + 1) - starts[sample]);
    }
    std::vector<int64_t> idsOf(int64_t sample) const;
};

/// A model's tokenizer. It takes Python, except for what the user's cache has.
class Tokenizer {
public:
    /// What the parts of a sample are.
    enum class Form {
        /// A text or a pair, which gets its special tokens.
        Text,
        Words,
        /// A text that gets none.
        Bare,
        /// What an encoder-decoder model should answer.
        Target,
        /// What a user says, in the chat template.
        Chat,
    };

    /// `wanted` is a Hugging Face name or a folder; if empty, the model's own. Throws Error if
    /// there is neither.
    Tokenizer(const Network& network, const std::string& wanted);

    const std::string& name() const { return m_name; }
    /// Those that it is read from.
    Strings files() const;

    /// With a `limit`, no sample gets more tokens than that, nor more than the tokenizer allows.
    Tokens tokenise(const std::vector<Strings>& samples, Form form, std::optional<int64_t> limit,
                    const Progress& progress) const;
    /// For what is typed, which is never stored.
    Tokens tokenisePrompt(const std::string& text, Form form, const Progress& progress) const;
    /// What its `decode` gives for each list.
    Strings decode(const std::vector<std::vector<int64_t>>& ids, const Progress& progress) const;
    std::shared_ptr<const Vocabulary> vocabulary(const Progress& progress) const;

private:
    struct Job;

    /// Has the job's file read, which is in the cache or else gets made.
    void run(const Job& job, const Progress& progress,
             const std::function<void(const std::filesystem::path&)>& read) const;

    std::string m_name;
    std::map<std::string, std::string> m_options;
    /// Only the user can ask for a download: a name in a model's file must not reach any server.
    bool m_mayDownload;
};

} // namespace moduscope
