#include "model/document/shrinker.h"

namespace moduscope {
namespace {

Shrinker::ResultPtr shrinkingOf(const ShrinkRequest& request, const Progress& progress)
{
    return std::make_shared<Shrinking>(
        shrinkWithin(*request.subject.network,
                     *correctedData(request.subject.decisions, request.subject.dataset, progress),
                     request.options, request.evaluation, progress));
}

} // namespace

Shrinker::Shrinker(Document& document, DataSource& data, Evaluator& evaluator, Jobs& jobs)
    : Analysis(jobs, shrinkingOf, Jobs::Lane::Long, OnFailure::Keep)
    , m_document(document)
    , m_data(data)
    , m_evaluator(evaluator)
{
    connect(&document, &Document::opened, this, &Shrinker::clear);
    connect(&evaluator, &Evaluator::stateChanged, this, &Shrinker::changed);
}

void Shrinker::start(double budget, ShrinkOptions::Goal goal)
{
    m_data.afterChanges([this, budget, goal] {
        if (!m_evaluator.canStart())
            return;
        // The search runs other samples than an evaluation, so it has a cache of its own.
        EvaluationOptions options = m_evaluator.options();
        options.cache = nullptr;
        options.checksClassOrder = !m_evaluator.hasCheckedClassOrder();
        run({m_evaluator.subject(), {budget, goal, m_data.options()}, options}, tr("Shrinking"));
    });
}

bool Shrinker::canApply() const
{
    return state() == State::Ready && !result()->recipe.empty();
}

void Shrinker::apply()
{
    if (!canApply() || m_document.hasQueuedEdits())
        return;
    m_document.apply(result()->recipe);
    m_evaluator.start();
}

QString Shrinker::whyStale() const
{
    return result() ? m_evaluator.whyStale(basis().subject) : QString();
}

} // namespace moduscope
