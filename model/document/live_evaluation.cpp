#include "model/document/live_evaluation.h"

#include <algorithm>
#include <utility>

namespace moduscope {

LiveEvaluation::LiveEvaluation(Document& document, DataSource& data, Evaluator& evaluator)
    : m_document(document)
    , m_data(data)
    , m_evaluator(evaluator)
{
    connect(&document, &Document::opened, this, [this] { m_asked = {}; });
    connect(&document, &Document::edited, this, &LiveEvaluation::followSoon);
    connect(&data, &DataSource::datasetChanged, this, &LiveEvaluation::followSoon);
    connect(&data, &DataSource::runOptionsChanged, this, &LiveEvaluation::followSoon);
    connect(&evaluator, &Evaluator::settingsChanged, this, &LiveEvaluation::followSoon);
    connect(&evaluator, &Evaluator::started, this, [this] { m_asked = m_evaluator.subject(); });
    connect(&evaluator, &Evaluator::ended, this, [this](bool wasCancelled) {
        // Cancelling asks for quiet, so the edits made meanwhile start nothing either.
        if (wasCancelled)
            m_asked = m_evaluator.subject();
        else
            followSoon();
    });
}

void LiveEvaluation::setOn(bool isOn)
{
    if (std::exchange(m_isOn, isOn) == isOn)
        return;
    const RunPtr& run = m_evaluator.result();
    const bool isCurrent = run && run->network && !run->isTrial() && !run->evaluation.isPartial()
        && !m_evaluator.isStale();
    if (isOn && !m_evaluator.isRunning())
        m_asked = isCurrent ? m_evaluator.subject() : Evaluator::Subject();
    emit switched();
    followSoon();
}

void LiveEvaluation::followSoon()
{
    // A recipe is many edits, and only the last is worth a run.
    if (!m_isOn || std::exchange(m_isQueued, true))
        return;
    m_document.afterEdits([this] {
        m_isQueued = false;
        m_data.afterChanges([this] { follow(); });
    });
}

void LiveEvaluation::follow()
{
    if (!m_isOn || !m_evaluator.canStart() || m_asked.isSameAs(m_evaluator.subject()))
        return;
    // A run that is to be kept goes on: later ones are compared with it, and start from what it
    // leaves in the cache. Its end leads back here.
    if (m_evaluator.running() == Evaluator::Kind::Kept)
        return;
    m_evaluator.startNow(hasBaseline() ? Evaluator::Kind::Live : Evaluator::Kind::Kept);
}

bool LiveEvaluation::hasBaseline() const
{
    return std::ranges::any_of(m_evaluator.runs(), [this](const RunPtr& run) {
        return run != m_evaluator.liveRun() && run->network && !run->isTrial()
            && !run->evaluation.isPartial()
            && run->network->origin().path == m_document.network()->origin().path && run->dataset
            && run->dataset->path() == m_data.dataset()->path();
    });
}

} // namespace moduscope
