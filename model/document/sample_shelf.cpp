#include "model/document/sample_shelf.h"

#include "model/capture/input_picture.h"
#include "model/document/convert.h"
#include "model/document/pictures.h"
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

const SampleCard* SampleShelf::find(const EvaluationResult& run, int64_t sample) const
{
    const Entry* entry = m_cards.object({run.number, sample});
    return entry != nullptr && entry->data.lock() == run.dataset
            && entry->network.lock() == run.network
        ? &entry->card
        : nullptr;
}

void SampleShelf::request(const RunPtr& run, int64_t sample)
{
    // What has waited longest has been scrolled out of view. If not, painting asks for it again.
    constexpr size_t mostWaiting = 128;
    const Request wanted{run, sample};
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
    const SampleCard* card = find(*request.first, request.second);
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
        m_jobs, Jobs::Lane::Quick, {},
        [next, side = m_side](const Progress& progress) {
            return readCard(*next.first, next.second, side, progress);
        },
        [this, next, side = m_side](const Outcome<SampleCard>& outcome) {
            auto* entry = new Entry{next.first->dataset, next.first->network,
                                    outcome.value.value_or(SampleCard())};
            entry->card.side = side;
            if (outcome.problem)
                entry->card.problem = outcome.problem->message;
            // One that is larger than the shelf would be refused, and asked for without end.
            m_cards.insert({next.first->number, next.second}, entry,
                           std::min(bytesOf(entry->card), m_cards.maxCost() / 4));
            readNext();
            emit arrived();
        });
}

} // namespace moduscope
