#include "model/data/text/language_dataset.h"

#include "model/base/checksum.h"
#include "model/data/text/text_inputs.h"
#include "model/data/text/tokeniser.h"
#include "model/formats/annotations.h"
#include "model/inspect/classifier.h"
#include "model/inspect/language_kind.h"

#include <ATen/core/Tensor.h>

#include <algorithm>
#include <numeric>

namespace moduscope {
namespace {

using Ids = std::vector<int64_t>;
using Form = Tokenizer::Form;

/// Each token as the label of the position before it, from the token `first` on.
Ids nextTokens(const Ids& ids, size_t first = 1)
{
    Ids labels(ids.size(), ignoredLabel);
    for (size_t at = std::max<size_t>(1, first); at < ids.size(); ++at)
        labels[at - 1] = ids[at];
    return labels;
}

class LanguageDataset : public Dataset {
public:
    explicit LanguageDataset(const DataRequest& request)
        : m_kind(languageKindOf(request.network))
        , m_model(request.network)
        , m_tokenizer(request.network, request.options.tokenizer)
        , m_vocabulary(m_tokenizer.vocabulary(request.progress))
    {
        // Longer windows are slow, and this is the length that papers mostly report.
        constexpr int64_t usualLength = 2048;
        requireNoReadingAhead(request.network, request.progress);
        m_path = request.path;
        m_taskName = "language-model";
        m_batchesHaveLabels = m_hasTokensAsClasses = true;
        m_classNames = m_vocabulary->titles(likelyClassCount(request.network));
        m_sources = m_tokenizer.files();
        m_notes = {concat("Tokenizer: ", m_tokenizer.name(), '.')};

        const int64_t asked = request.options.maxLength;
        m_length =
            std::min(asked > 0 ? asked : usualLength, contextOf(m_model.longest, *m_vocabulary));
        if (asked > m_length)
            m_notes.push_back(
                concat("The model takes ", m_length, " tokens at most, not ", asked, '.'));
    }

    void cutIntoWindows(const std::string& text, const Progress& progress)
    {
        if (m_length < 2)
            fail("a window of one token has none to score; raise --max-length");
        const Ids all = tokenised({{text}}, Form::Bare, progress).idsOf(0);
        int64_t line = 1;
        for (auto first = all.begin(); all.end() - first > 1;) {
            const Ids window(first, first + std::min<int64_t>(m_length, all.end() - first));
            m_samples.push_back({{window}, nextTokens(window), line});
            line += std::ranges::count(join(m_vocabulary->read(window), ""), '\n');
            first += std::ssize(window);
        }
        if (m_samples.empty())
            fail("it has ", counted(std::ssize(all), "token"),
                 ", and a first token is never scored");
        m_notes.insert(m_notes.begin(),
                       concat("Plain text of ", counted(std::ssize(all), "token"), ", in ",
                              counted(size(), "window"), " of up to ", groupedDigits(m_length),
                              '.'));
    }

    void takePairs(const Corpus& corpus, const DataRequest& request)
    {
        const bool isMasked = m_kind == LanguageKind::Masked;
        std::vector<Strings> firsts;
        std::vector<Strings> seconds;
        for (const Corpus::Sample& sample : corpus.samples) {
            firsts.push_back(
                {isMasked ? m_vocabulary->withOwnMask(sample.parts[0]) : sample.parts[0]});
            seconds.push_back({sample.parts.size() > 1 ? sample.parts[1] : ""});
            // To a byte-level tokenizer a word is another token behind a space.
            if (isMasked && followsSpace(firsts.back()[0]) && !seconds.back()[0].starts_with(' '))
                seconds.back()[0].insert(0, " ");
        }
        const bool hasDecoder = m_kind == LanguageKind::EncoderDecoder;
        const int64_t start = hasDecoder ? decoderStartOf(request.network) : 0;
        const Tokens texts = tokenised(firsts, Form::Text, request.progress, hasDecoder);
        const Tokens answers = tokenised(seconds, hasDecoder ? Form::Target : Form::Bare,
                                         request.progress, hasDecoder);
        int64_t truncated = std::max(texts.truncatedSamples, answers.truncatedSamples);
        for (int64_t index = 0; index < std::ssize(corpus.samples); ++index) {
            Sample sample{{texts.idsOf(index)}, answers.idsOf(index), corpus.samples[index].line};
            Ids& ids = sample.row.ids;
            if (hasDecoder) {
                sample.labels.resize(
                    std::min(std::ssize(sample.labels), m_model.longestForDecoder));
                sample.row.decoderIds = {start};
                sample.row.decoderIds.insert(sample.row.decoderIds.end(), sample.labels.begin(),
                                             sample.labels.end());
                sample.row.decoderIds.pop_back();
            } else if (isMasked) {
                sample.labels = atMasks(sample);
            } else {
                const size_t first = corpus.samples[index].parts.size() > 1 ? ids.size() : 1;
                std::ranges::copy(sample.labels, std::back_inserter(ids));
                sample.labels = nextTokens(ids, first);
            }
            if (!hasDecoder && std::ssize(ids) > m_length) {
                ++truncated;
                ids.resize(m_length);
                sample.labels.resize(m_length);
            }
            if (!ids.empty()
                && std::ranges::count(sample.labels, ignoredLabel) < std::ssize(sample.labels))
                m_samples.push_back(std::move(sample));
        }
        if (m_samples.empty())
            fail("none of its texts has a token to score");
        m_notes.insert(m_notes.begin(), corpus.description);
        if (const int64_t skipped = std::ssize(corpus.samples) - size(); skipped > 0)
            m_notes.push_back(
                concat("Left out ", counted(skipped, "row"), " without a token to score."));
        if (truncated > 0)
            m_warnings.push_back(
                concat("Truncated ", counted(truncated, "sample"), " to ", m_length, " tokens."));
    }

    Kind kind() const override { return Kind::Text; }
    int64_t size() const override { return std::ssize(m_samples); }
    int64_t lengthOf(int64_t sample) const override
    {
        const TextRow& row = m_samples.at(sample).row;
        return std::max({m_model.shortest, std::ssize(row.ids), std::ssize(row.decoderIds)});
    }
    std::string sourceOf(int64_t sample) const override
    {
        return concat(m_path.filename().string(), ", line ", m_samples.at(sample).line);
    }

    Batch read(int64_t first, int64_t count) const override
    {
        Ids samples(count);
        std::iota(samples.begin(), samples.end(), first);
        return readSamples(samples);
    }

    Batch readSamples(std::span<const int64_t> samples) const override
    {
        // Padding at the end cannot reach the tokens before it in a causal model.
        const bool mayPad = m_kind == LanguageKind::Causal || m_model.has(TextInputs::Role::Mask);
        std::vector<const Sample*> chosen;
        for (const int64_t index : samples) {
            const Sample& sample = m_samples.at(index);
            if (!mayPad && !chosen.empty()
                && sample.row.ids.size() != chosen.front()->row.ids.size())
                break;
            chosen.push_back(&sample);
        }
        return batchOf(chosen, samples.first(chosen.size()));
    }

    Batch readUpTo(int64_t index, std::optional<int64_t> position) const override
    {
        constexpr int64_t usualEnd = 63;
        Sample sample = m_samples.at(index);
        if (m_kind != LanguageKind::Masked) {
            Ids& scored = m_kind == LanguageKind::Causal ? sample.row.ids : sample.row.decoderIds;
            scored.resize(std::min(std::ssize(scored), position.value_or(usualEnd) + 1));
            sample.labels.resize(scored.size());
        }
        return batchOf({&sample}, {&index, 1});
    }

    std::optional<Passage> passageOf(int64_t index) const override
    {
        const Sample& sample = m_samples.at(index);
        Passage passage;
        const auto add = [&](const Ids& ids) {
            passage.words.clear();
            for (const std::string& text : m_vocabulary->read(ids)) {
                const size_t begin = passage.text.size();
                passage.text += text;
                passage.words.push_back({begin, passage.text.size()});
            }
        };
        add(sample.row.ids);
        if (m_kind == LanguageKind::EncoderDecoder) {
            passage.text += "\n→ ";
            add(sample.labels);
        } else if (m_kind == LanguageKind::Causal) {
            passage.words.erase(passage.words.begin());
            passage.words.push_back({passage.text.size(), passage.text.size()});
        }
        for (const int64_t id : sample.row.ids)
            passage.tokens.push_back(m_vocabulary->titleOf(id));
        return passage;
    }

private:
    struct Sample {
        TextRow row;
        /// For each position that the model scores.
        Ids labels;
        int64_t line = 0;
    };

    Tokens tokenised(const std::vector<Strings>& texts, Form form, const Progress& progress,
                     bool truncates = false)
    {
        Tokens tokens = m_tokenizer.tokenise(
            texts, form, truncates ? std::optional(m_length) : std::nullopt, progress);
        m_padId = tokens.hasPadToken ? tokens.padId : 0;
        return tokens;
    }

    bool followsSpace(const std::string& text) const
    {
        const size_t at = text.find(m_vocabulary->withOwnMask("[MASK]"));
        return at != text.npos && at > 0 && text[at - 1] == ' ';
    }

    /// The tokens of the sample's answer, each at one of its masks.
    Ids atMasks(const Sample& sample) const
    {
        const Ids& ids = sample.row.ids;
        const auto masks = std::ranges::count(ids, m_vocabulary->mask.value_or(-1));
        if (masks != std::ssize(sample.labels)) {
            Strings titles;
            for (const int64_t id : sample.labels)
                titles.push_back(m_vocabulary->titleOf(id));
            fail("line ", sample.line, " has ", masks, " of [MASK], but its answer is ",
                 counted(std::ssize(titles), "token"), titles.empty() ? "" : ": ",
                 abridged(titles));
        }
        Ids labels;
        auto next = sample.labels.begin();
        for (const int64_t id : ids)
            labels.push_back(id == m_vocabulary->mask ? *next++ : ignoredLabel);
        return labels;
    }

    Batch batchOf(const std::vector<const Sample*>& samples, std::span<const int64_t> indices) const
    {
        std::vector<const TextRow*> rows;
        int64_t length =
            m_kind == LanguageKind::EncoderDecoder ? m_model.shortestForDecoder : m_model.shortest;
        for (const Sample* sample : samples) {
            rows.push_back(&sample->row);
            length = std::max(length, std::ssize(sample->labels));
        }
        Ids labels(samples.size() * length, ignoredLabel);
        for (size_t row = 0; row < samples.size(); ++row)
            std::ranges::copy(samples[row]->labels, labels.begin() + std::ptrdiff_t(row) * length);
        return {.inputs = m_model.tensorsFor(rows, m_padId),
                .samples = {indices.begin(), indices.end()},
                .labels = Tensor(
                    Tensor::fromIntegers(labels).torch().view({std::ssize(samples), length}))};
    }

    uint64_t digestOf(int64_t sample) const override
    {
        return Checksum().add(passageOf(sample).value().text).number();
    }

    LanguageKind m_kind;
    TextInputs m_model;
    Tokenizer m_tokenizer;
    std::shared_ptr<const Vocabulary> m_vocabulary;
    /// The most tokens of a sample.
    int64_t m_length = 0;
    int64_t m_padId = 0;
    std::vector<Sample> m_samples;
};

} // namespace

std::shared_ptr<Dataset> openPlainText(std::string text, const DataRequest& request)
{
    // Lines end as they do for Python's open().
    size_t kept = 0;
    for (size_t at = 0; at < text.size(); ++at) {
        if (text[at] != '\r' || text[at + 1] != '\n')
            text[kept++] = text[at] == '\r' ? '\n' : text[at];
    }
    text.resize(kept);
    const auto data = std::make_shared<LanguageDataset>(request);
    data->cutIntoWindows(text, request.progress);
    return data;
}

std::shared_ptr<Dataset> openTextPairs(const Corpus& corpus, const DataRequest& request)
{
    const auto data = std::make_shared<LanguageDataset>(request);
    data->takePairs(corpus, request);
    return data;
}

int64_t contextOf(int64_t ofFile, const Vocabulary& vocabulary)
{
    return ofFile < INT32_MAX ? ofFile : vocabulary.longest;
}

int64_t decoderStartOf(const Network& network)
{
    const std::optional<int64_t> start = annotationsOf(network).language.decoderStart;
    if (!start)
        fail("the model's file does not say which token its decoder starts from. Open its Hugging "
             "Face folder, or import it again");
    return *start;
}

} // namespace moduscope
