#include "model/document/sample_review.h"

#include "model/document/convert.h"

#include <algorithm>
#include <utility>

namespace moduscope {

SampleReview::SampleReview(DataSource& data, Evaluator& evaluator, Baseline& baseline,
                           SuspectSearch& suspects, Jobs& jobs, Reporter& reporter)
    : Analysis(jobs, listingOf)
    , m_data(data)
    , m_evaluator(evaluator)
    , m_baseline(baseline)
    , m_suspects(suspects)
    , m_reporter(reporter)
{
    connect(&evaluator, &Evaluator::resultChanged, this, &SampleReview::refresh);
    connect(&evaluator, &Evaluator::decisionRevisited, this,
            [this](int64_t sample) { m_revisited = sample; });
    connect(&baseline, &Baseline::resultChanged, this, [this] {
        if (m_wanted.comparesRuns())
            refresh();
        else
            emit changed(); // what it offers
    });
    connect(&suspects, &SuspectSearch::resultChanged, this, [this] {
        if (m_wanted.source == Source::Suspects)
            refresh();
    });
    connect(&data, &DataSource::sampleChanged, this, [this] {
        if (m_position
            && (m_data.source() != DataSource::Source::Data
                || result()->predictionAt(*m_position).sample != m_data.sampleIndex()))
            setPosition(std::nullopt);
    });
}

void SampleReview::show(Source source, std::optional<ClassPair> cell,
                        std::shared_ptr<const ClassBlock> block)
{
    m_wanted.source = source;
    m_wanted.cell = cell;
    m_wanted.block = std::move(block);
    refresh();
}

void SampleReview::setSubset(std::shared_ptr<const SampleSubset> subset)
{
    m_wanted.subset = std::move(subset);
    refresh();
}

void SampleReview::setFilter(const QString& filter)
{
    if (std::exchange(m_wanted.filter, filter) != filter)
        refresh();
}

void SampleReview::setOrder(ReviewRequest::Order order)
{
    if (std::exchange(m_wanted.order, order) != order)
        refresh();
}

bool SampleReview::offers(Source source) const
{
    const RunPtr& reviewed = m_evaluator.result();
    if (source == Source::Suspects)
        return reviewed && obstacleToSuspects(reviewed->evaluation).empty();
    const auto& changes = m_baseline.result();
    return source < Source::Fixed
        || (changes && changes->listsSamples()
            && (source != Source::Hurt || changes->comparison.perplexity));
}

void SampleReview::refresh()
{
    const RunPtr& reviewed = m_evaluator.result();
    if (const RunPtr& last = asked().run; last
        && (!reviewed || last->dataFingerprint != reviewed->dataFingerprint
            || last->files.path != reviewed->files.path))
        m_wanted = {.source = m_wanted.source, .cell = m_wanted.cell, .order = m_wanted.order};
    if (!reviewed) {
        m_wanted = {};
        setPosition(std::nullopt);
        clear();
        return;
    }
    if (m_wanted.comparesRuns() && !m_baseline.result() && m_baseline.before()
        && !m_baseline.problem())
        return; // until the comparison is there
    if (!offers(m_wanted.source)) {
        m_wanted.source = Source::Matrix;
        m_wanted.cell.reset();
    }
    m_suspects.setActive(m_wanted.source == Source::Suspects);
    const bool areEntities = !m_wanted.comparesRuns() && showsEntities();
    const auto& labels = (areEntities ? reviewed->entityMatrix : reviewed->matrix)->matrix.labels;
    if (const auto& cell = m_wanted.cell; m_wanted.source == Source::Matrix && cell
        && (std::ranges::count(labels, cell->truth) == 0
            || std::ranges::count(labels, cell->predicted) == 0))
        m_wanted.cell.reset();

    ReviewRequest request = m_wanted;
    request.areEntities = areEntities;
    request.run = reviewed;
    request.changes = m_baseline.result();
    if (m_suspects.basis().run == uncorrected(reviewed))
        request.suspects = m_suspects.result();
    request.decisions = reviewed->decisionsIn(m_evaluator.decisions());
    run(std::move(request));
}

bool SampleReview::canDecide() const
{
    return m_position && uncorrected(result()->run) == uncorrected(m_evaluator.result())
        && !result()->run->decisionKey().empty();
}

void SampleReview::decide(int64_t label)
{
    const RunPtr reviewed = m_evaluator.result();
    const Prediction& chosen =
        uncorrected(reviewed)
            ->evaluation.predictions[result()->items[m_position.value()].prediction];
    const Strings names = reviewed->classNames();
    const QString title = label == chosen.truth
        ? tr("keep the label of sample %1").arg(chosen.sample)
        : tr("label sample %1 as %2")
              .arg(chosen.sample)
              .arg(toQt(label < std::ssize(names) ? names[label] : concat(label)));
    step(1);
    m_evaluator.decide(chosen.sample, label, title);
}

bool SampleReview::showsEntities() const
{
    return m_wantsEntities && m_evaluator.result() && m_evaluator.result()->entityMatrix;
}

void SampleReview::setShowsEntities(bool shows)
{
    if (std::exchange(m_wantsEntities, shows) != shows)
        show(Source::Matrix, std::nullopt);
}

void SampleReview::ended(const Outcome<ResultPtr>& /*outcome*/)
{
    // The current sample keeps its place if the new list has it too.
    const bool wasListed = std::exchange(m_position, std::nullopt).has_value();
    for (size_t row = 0; wasListed && result() && row < result()->items.size() && !m_position;
         ++row) {
        if (const Prediction& listed = result()->predictionAt(row); listed.sample == m_chosen.sample
            && (!result()->run->scoresTokens() || listed.position == m_chosen.position))
            m_position = row;
    }
    emit positionChanged();

    const std::optional<int64_t> revisited = std::exchange(m_revisited, std::nullopt);
    if (!revisited || !result() || result()->run->dataset != m_data.dataset())
        return;
    for (size_t row = 0; row < result()->items.size(); ++row) {
        if (result()->predictionAt(row).sample == revisited)
            choose(row);
    }
}

void SampleReview::chooseFirst()
{
    if (!m_position && !isRunning() && result() && !result()->items.empty()
        && result()->run->dataset)
        choose(0);
}

bool SampleReview::isOfOpenData(const EvaluationResult& listed)
{
    // Data that was read again with other settings still has the same samples.
    const auto& open = m_data.dataset();
    if (!listed.network) {
        emit m_reporter.done(tr("Predictions made elsewhere have no inputs to show."), {});
    } else if (!listed.dataset) {
        emit m_reporter.failed({tr("The data of this run has changed or vanished: %1")
                                    .arg(fromPath(listed.data.path))});
    } else if (!open || open->path() != listed.dataset->path()
               || open->size() != listed.dataset->size()) {
        emit m_reporter.failed({tr("To look at this sample, open its data again: %1")
                                    .arg(fromPath(listed.dataset->path()))});
    } else {
        return true;
    }
    return false;
}

void SampleReview::choose(size_t row)
{
    const EvaluationResult& listed = *result()->run;
    if (row == m_position || !isOfOpenData(listed))
        return;
    m_position = row;
    m_chosen = result()->predictionAt(row);
    m_data.setSampleIndex(m_chosen.sample,
                          listed.scoresTokens() ? std::optional<int64_t>(m_chosen.position)
                                                : std::nullopt);
    emit positionChanged();
}

void SampleReview::step(int by)
{
    if (m_position)
        choose(std::clamp<int64_t>(int64_t(*m_position) + by, 0, std::ssize(result()->items) - 1));
    else if (m_data.source() == DataSource::Source::Data)
        m_data.setSampleIndex(m_data.sampleIndex() + by);
}

void SampleReview::setPosition(std::optional<size_t> position)
{
    if (std::exchange(m_position, position) != position)
        emit positionChanged();
}

} // namespace moduscope
