#include "model/data/text/text_dataset.h"

#include "model/base/checksum.h"
#include "model/core/torch_types.h"
#include "model/data/text/text_inputs.h"
#include "model/data/text/tokeniser.h"
#include "model/runtime/runner.h"

#include <ATen/ops/tensor.h>

#include <algorithm>
#include <array>
#include <numeric>

namespace moduscope {
namespace {

using Role = TextInputs::Role;

class TextDataset : public Dataset {
public:
    TextDataset(Corpus corpus, const DataRequest& request)
        : m_corpus(std::move(corpus))
        , m_model(request.network)
    {
        m_path = request.path;
        const int64_t asked = request.options.maxLength;
        const Tokenizer tokenizer(request.network, request.options.tokenizer);
        std::vector<Strings> texts;
        std::ranges::transform(m_corpus.samples, std::back_inserter(texts), &Corpus::Sample::parts);
        m_tokens = tokenizer.tokenise(
            texts, m_corpus.hasWords() ? Tokenizer::Form::Words : Tokenizer::Form::Text,
            asked > 0 ? std::min(asked, m_model.longest) : m_model.longest, request.progress);
        m_vocabulary = tokenizer.vocabulary(request.progress);
        m_sources = tokenizer.files();
        m_truncatedWords = m_tokens.truncatedWords;
        m_notes = {m_corpus.description, concat("Tokenizer: ", tokenizer.name(), '.')};

        ClassMapping mapping = mapColumn(m_corpus.tally, request);
        if (m_corpus.hasWords()) {
            m_batchesHaveLabels = !mapping.ids.empty();
            m_classOfEntry = mapping.ids;
        } else {
            for (const Corpus::Sample& sample : m_corpus.samples)
                std::ranges::copy(sample.labels, std::back_inserter(m_labels));
        }
        adopt(std::move(mapping));
        addWarnings(asked);
        judgePadding(request);
    }

    Kind kind() const override { return Kind::Text; }
    int64_t size() const override { return std::ssize(m_corpus.samples); }
    int64_t lengthOf(int64_t sample) const override
    {
        return std::max(m_model.shortest, std::ssize(m_tokens.of(sample)));
    }
    std::string sourceOf(int64_t sample) const override
    {
        return concat(m_path.filename().string(), ", line ", m_corpus.samples.at(sample).line);
    }

    Batch read(int64_t first, int64_t count) const override
    {
        std::vector<int64_t> samples(count);
        std::iota(samples.begin(), samples.end(), first);
        return readSamples(samples);
    }

    Batch readSamples(std::span<const int64_t> samples) const override
    {
        Batch batch;
        int64_t length = 0;
        for (const int64_t sample : samples) {
            if (!m_padsBatches && length > 0 && lengthOf(sample) != length)
                break;
            length = std::max(length, lengthOf(sample));
            batch.samples.push_back(sample);
        }
        const auto rowsOf = [&](int64_t padding, const auto& valueAt) {
            std::vector<int64_t> values(batch.samples.size() * length, padding);
            for (size_t row = 0; row < batch.samples.size(); ++row) {
                const int64_t sample = batch.samples[row];
                for (size_t i = 0; i < m_tokens.of(sample).size(); ++i)
                    values[row * length + paddingBefore(sample) + i] = valueAt(sample, i);
            }
            return at::tensor(values, at::kLong).view({std::ssize(batch.samples), length});
        };
        for (const TextInputs::Input& input : m_model.inputs) {
            const at::Tensor values =
                rowsOf(input.role == Role::Ids ? m_tokens.padId : 0,
                       [&](int64_t sample, size_t i) { return valueFor(input.role, sample, i); });
            batch.inputs.push_back({input.name, Tensor(values.to(dtypeNamed(input.dtype)))});
        }
        if (m_batchesHaveLabels) {
            batch.labels = Tensor(rowsOf(ignoredLabel, [&](int64_t sample, size_t i) {
                const auto word = wordStartingAt(sample, i);
                return word ? m_classOfEntry[m_corpus.samples[sample].labels.at(*word)]
                            : ignoredLabel;
            }));
        }
        return batch;
    }

    std::optional<Passage> passageOf(int64_t sample) const override
    {
        const Strings& parts = m_corpus.samples.at(sample).parts;
        Passage passage{.text = join(parts, m_corpus.hasWords() ? " " : "\n")};
        std::vector<Passage::Span> spans;
        for (const std::string& part : parts) {
            const size_t begin = spans.empty() ? 0 : spans.back().end + 1;
            spans.push_back({begin, begin + part.size()});
        }
        const auto add = [&](const Tokens::Token& token) {
            passage.tokens.push_back(m_vocabulary->titleOf(token.id));
            if (m_corpus.hasWords())
                passage.words.push_back(token.word < 0 ? Passage::Span() : spans.at(token.word));
        };
        for (int64_t i = 0; i < paddingBefore(sample); ++i)
            add({.id = m_tokens.padId});
        std::ranges::for_each(m_tokens.of(sample), add);
        return passage;
    }

private:
    int64_t paddingBefore(int64_t sample) const
    {
        return m_tokens.padsLeft ? lengthOf(sample) - std::ssize(m_tokens.of(sample)) : 0;
    }

    int64_t valueFor(Role role, int64_t sample, size_t position) const
    {
        switch (role) {
        case Role::Ids:
            return m_tokens.of(sample)[position].id;
        case Role::Types:
            return m_tokens.of(sample)[position].type;
        case Role::Positions:
            return int64_t(position);
        default:
            return 1;
        }
    }

    std::optional<int32_t> wordStartingAt(int64_t sample, size_t position) const
    {
        const auto tokens = m_tokens.of(sample);
        const int32_t word = tokens[position].word;
        const bool continues = position > 0 && tokens[position - 1].word == word;
        return word < 0 || continues ? std::nullopt : std::optional(word);
    }

    void addWarnings(int64_t askedLength)
    {
        if (askedLength > m_tokens.limit)
            m_notes.push_back(concat("The model takes ", m_tokens.limit, " tokens at most, not ",
                                     askedLength, '.'));
        if (m_tokens.truncatedSamples > 0) {
            m_warnings.push_back(concat("Truncated ", counted(m_tokens.truncatedSamples, "sample"),
                                        " to ", m_tokens.limit, " tokens, which leaves out ",
                                        counted(m_truncatedWords, "word"), '.'));
        }
        Strings blank;
        for (const Corpus::Sample& sample : m_corpus.samples) {
            if (!m_corpus.hasWords() && std::ranges::count(sample.parts, "") > 0)
                blank.push_back(std::to_string(sample.line));
        }
        if (!blank.empty())
            m_warnings.push_back(concat("The text is empty in line ", abridged(blank), '.'));
        int64_t vanished = -m_truncatedWords;
        for (int64_t sample = 0; sample < size(); ++sample) {
            vanished += std::ssize(m_corpus.samples[sample].parts);
            for (size_t i = 0; i < m_tokens.of(sample).size(); ++i)
                vanished -= wordStartingAt(sample, i) ? 1 : 0;
        }
        if (m_corpus.hasWords() && vanished > 0)
            m_warnings.push_back(concat("Left out ", counted(vanished, "word"),
                                        " of which the tokenizer makes no token."));
    }

    uint64_t digestOf(int64_t sample) const override
    {
        return Checksum().add(join(m_corpus.samples[sample].parts, "\n")).number();
    }

    /// What the model gives for the first sample of a batch, without the positions of its padding.
    std::vector<at::Tensor> outputsOfFirst(Runner& runner, const Batch& batch,
                                           const Progress& progress) const
    {
        const int64_t sample = batch.samples.front();
        const int64_t length = batch.inputs.front().value.shape().back();
        std::vector<at::Tensor> values;
        for (const NamedTensor& output : runner.run(batch.inputs, {progress.stop}).outputs) {
            const at::Tensor& all = output.value.torch();
            if (!all.is_floating_point() || all.dim() < 1 || all.dim() > 3)
                continue;
            at::Tensor own = all.dim() == 1 && batch.samples.size() == 1 ? all : all[0];
            if (all.dim() == 3)
                own = own.narrow(own.size(0) == length ? 0 : 1, paddingBefore(sample),
                                 std::ssize(m_tokens.of(sample)));
            values.push_back(own.flatten());
        }
        return values;
    }

    /// Whether the two batches give their first sample the same outputs.
    bool agree(const Batch& first, const Batch& second, const DataRequest& request) const
    {
        try {
            Runner runner(request.network, {});
            return std::ranges::equal(
                outputsOfFirst(runner, first, request.progress),
                outputsOfFirst(runner, second, request.progress),
                [](const at::Tensor& left, const at::Tensor& right) {
                    return relativeError(left, right)
                        <= (at::isReducedFloatingType(left.scalar_type()) ? 2e-2 : 1e-4);
                });
        } catch (const Cancelled&) {
            throw;
        } catch (const std::exception&) {
            return false; // an evaluation meets it again, and says what it is
        }
    }

    /// A mask is no proof that padding does not count: a model may read its last position, or take
    /// the mean of all. So the shortest sample is run with padding and without.
    void judgePadding(const DataRequest& request)
    {
        std::vector<int64_t> samples(size());
        std::iota(samples.begin(), samples.end(), 0);
        std::ranges::sort(samples, {}, [&](int64_t sample) { return m_tokens.of(sample).size(); });
        const int64_t shortest = samples.at(0);
        const auto longer = std::ranges::find_if(
            samples, [&](int64_t sample) { return lengthOf(sample) > lengthOf(shortest); });
        const Batch alone = readSamples({&shortest, 1});
        if (longer != samples.end() && m_model.has(Role::Mask) && !m_tokens.padsLeft
            && m_tokens.hasPadToken) {
            m_padsBatches = true;
            m_padsBatches = agree(alone, readSamples(std::array{shortest, *longer}), request);
        }
        if (lengthOf(shortest) == std::ssize(m_tokens.of(shortest)))
            return;

        // The model's length is fixed, so it was trained with padding if the tokenizer has any.
        const int32_t padding = std::exchange(m_tokens.padId, m_tokens.padId == 0 ? 1 : 0);
        const Batch otherwise = readSamples({&shortest, 1});
        m_tokens.padId = padding;
        if (!m_tokens.hasPadToken && !agree(alone, otherwise, request)) {
            m_question = Error(
                concat("the model takes ", m_model.shortest,
                       " tokens and reads the padding of shorter texts, but its tokenizer has no "
                       "token for padding. Export it with a free length, as import does"));
        }
        m_notes.push_back(
            concat("Shorter texts are padded to the model's ", m_model.shortest, " tokens."));
    }

    Corpus m_corpus;
    TextInputs m_model;
    Tokens m_tokens;
    std::shared_ptr<const Vocabulary> m_vocabulary;
    /// Where words have labels: by entry of the tally.
    std::vector<int64_t> m_classOfEntry;
    bool m_padsBatches = false;
};

} // namespace

std::shared_ptr<Dataset> openCorpus(Corpus corpus, const DataRequest& request)
{
    return std::make_shared<TextDataset>(std::move(corpus), request);
}

} // namespace moduscope
