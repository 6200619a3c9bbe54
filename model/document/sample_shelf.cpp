#include "model/document/sample_shelf.h"

#include "model/capture/explain.h"
#include "model/capture/input_picture.h"
#include "model/document/convert.h"
#include "model/document/pictures.h"
#include "model/inspect/language_kind.h"
#include "model/language/attribution.h"
#include "model/runtime/runner.h"

#include <algorithm>

namespace moduscope {
namespace {

SampleCard readCard(const EvaluationResult& run, int64_t sample, int side, const Progress& progress)
{
    SampleCard card{toQt(run.dataset->sourceOf(sample))};
    if (run.look == EvaluationResult::Look::Text) {
        card.passage = run.dataset->passageOf(sample);
    } else if (const Image portrait = run.dataset->portraitOf(sample); !portrait.pixels.empty()) {
        const bool hasBoxes = run.evaluation.task == &detection();
        card.picture = thumbnailOf(portrait, hasBoxes ? std::max(640, 3 * side) : side);
        card.original =
            hasBoxes ? Preprocessing::Size{portrait.width, portrait.height} : Preprocessing::Size();
    } else if (run.look == EvaluationResult::Look::Picture) {
        const Batch batch = run.dataset->read(sample, 1);
        if (batch.samples.empty())
            card.problem = toQt(join(batch.unreadable));
        else
            card.picture = thumbnailOf(
                pictureOf(*run.network, batch.inputs, run.dataset->preprocessing()), side);
        // A run keeps no masks, so they are predicted again, where its weights are at hand.
        if (!batch.samples.empty() && run.evaluation.task == &segmentation() && !run.isNetworkLost
            && !run.isTrial()) {
            const PassResult pass =
                Runner(*run.network, run.evaluation.run).run(batch.inputs, progress);
            card.pixels =
                PixelClasses::of(*run.network, *run.dataset, pass.outputs, batch.labels, side);
        }
    }
    return card;
}

void explain(SampleCard& card, const EvaluationResult& run, int64_t sample,
             const Explained& explained, const Progress& progress)
{
    const Network& network = *run.network;
    const RunOptions& options = run.evaluation.run;
    const NamedTensors inputs = run.dataset->readUpTo(sample, explained.position).inputs;
    if (card.passage) {
        card.attribution = attributeToTokens(network, inputs, explained, options, progress);
        card.tokenIds = tokenIdsIn(inputs);
    } else if (const auto block = lastConvolutionalBlock(
                   network,
                   capture(network, inputs, {.allShapes = true, .run = options}, progress))) {
        card.heat = gradCam(network, inputs, *block, explained.classId, options, progress);
    } else {
        card.problem =
            SampleShelf::tr("Grad-CAM needs a convolutional block, which this model lacks.");
    }
}

qsizetype bytesOf(const SampleCard& card)
{
    size_t bytes = 1000 + card.picture.sizeInBytes();
    if (card.pixels)
        bytes += 2 * std::span(card.pixels->truth).size_bytes();
    if (const auto& passage = card.passage) {
        bytes += passage->text.size() + passage->words.size() * sizeof(Passage::Span)
            + passage->tokens.size() * sizeof(std::string);
    }
    return qsizetype(bytes);
}

} // namespace

SampleShelf::SampleShelf(Jobs& jobs, qsizetype bytes)
    : m_jobs(jobs)
    , m_cards(bytes)
{
}

bool SampleShelf::canExplain(const EvaluationResult& run)
{
    return run.dataset && !run.isNetworkLost && !run.isTrial() && run.number > 0
        && (run.look == EvaluationResult::Look::Text
            || (run.look == EvaluationResult::Look::Picture
                && run.dataset->kind() != Dataset::Kind::Sound
                && (run.evaluation.task == &classification()
                    || run.evaluation.task == &multiLabel())));
}

void SampleShelf::setExplains(bool explains, std::shared_ptr<const Vocabulary> vocabulary)
{
    m_explains = explains;
    m_vocabulary = std::move(vocabulary);
    m_waiting.clear();
    m_job.drop();
    emit arrived();
}

SampleShelf::Key SampleShelf::keyOf(const EvaluationResult& run, const Prediction& listed) const
{
    // A missed tag is explained itself.
    const auto& findings = run.evaluation.findings;
    const int64_t id =
        findings && listed.predicted == findings->nothing() ? listed.truth : listed.predicted;

    const bool isExplained =
        m_explains && canExplain(run) && !(findings && id == findings->nothing());
    return {{run.number, listed.sample},
            {isExplained ? id : -1, isExplained && run.scoresTokens() ? listed.position : -1}};
}

const SampleCard* SampleShelf::find(const EvaluationResult& run, const Prediction& listed) const
{
    const Key key = keyOf(run, listed);
    const SampleCard* card = cardFor(run, key);
    return card != nullptr ? card : cardFor(run, {key.first, {-1, -1}});
}

const SampleCard* SampleShelf::cardFor(const EvaluationResult& run, const Key& key) const
{
    const Entry* entry = m_cards.object(key);
    return entry != nullptr && entry->data.lock() == run.dataset
            && entry->network.lock() == run.network
        ? &entry->card
        : nullptr;
}

void SampleShelf::request(const RunPtr& run, const Prediction& listed)
{
    // What has waited longest has been scrolled out of view. If not, painting asks for it again.
    constexpr size_t mostWaiting = 128;
    const Request wanted{run, keyOf(*run, listed)};
    if (has(wanted))
        return;
    if (std::ranges::find(m_waiting, wanted) == m_waiting.end())
        m_waiting.push_back(wanted);
    if (m_waiting.size() > mostWaiting)
        m_waiting.pop_front();
    if (!m_job.isRunning())
        readNext();
}

bool SampleShelf::has(const Request& request) const
{
    const SampleCard* card = cardFor(*request.first, request.second);
    return card != nullptr && (card->picture.isNull() || card->side >= m_side);
}

void SampleShelf::readNext()
{
    std::erase_if(m_waiting, [this](const Request& request) { return has(request); });
    if (m_waiting.empty())
        return;
    const Request next = m_waiting.front();
    m_waiting.pop_front();
    m_job.start(
        m_jobs, next.second.second.first < 0 ? Jobs::Lane::Quick : Jobs::Lane::Long, {},
        [next, side = m_side, vocabulary = m_vocabulary](const Progress& progress) {
            const int64_t sample = next.second.first.second;
            const auto [classId, position] = next.second.second;
            SampleCard card = readCard(*next.first, sample, side, progress);
            try {
                if (classId >= 0 && card.problem.isEmpty())
                    explain(card, *next.first, sample,
                            {classId,
                             position < 0 ? std::nullopt : std::optional<int64_t>(position),
                             vocabulary ? vocabulary->special : std::vector<int64_t>()},
                            progress);
            } catch (const Error& error) {
                card.problem = Problem::from(error).message;
            }
            return card;
        },
        [this, next, side = m_side](const Outcome<SampleCard>& outcome) {
            auto* entry = new Entry{next.first->dataset, next.first->network,
                                    outcome.value.value_or(SampleCard())};
            entry->card.side = side;
            if (outcome.problem)
                entry->card.problem = outcome.problem->message;
            // One that is larger than the shelf would be refused, and asked for without end.
            m_cards.insert(next.second, entry,
                           std::min(bytesOf(entry->card), m_cards.maxCost() / 4));
            readNext();
            emit arrived();
        });
}

} // namespace moduscope
