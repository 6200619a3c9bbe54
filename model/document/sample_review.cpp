#include "model/document/sample_review.h"

#include "model/document/convert.h"
#include "model/eval/tasks/tokens/entities.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace moduscope {

namespace {

using ReviewSource = ReviewRequest::Source;

const std::vector<Prediction>& predictionsOf(const EvaluationResult& run, bool areEntities)
{
    return areEntities ? run.evaluation.entities->predictions : run.evaluation.predictions;
}

QString classNameIn(const ConfusionMatrix& matrix, int64_t id)
{
    constexpr size_t longestName = 60;
    const auto found = std::ranges::find(matrix.labels, id);
    return toQt(found == matrix.labels.end()
                    ? concat(id)
                    : shortened(matrix.nameAt(found - matrix.labels.begin()), longestName));
}

QString cellText(const ConfusionMatrix& matrix, const ClassPair& cell)
{
    return classNameIn(matrix, cell.truth) + " → " + classNameIn(matrix, cell.predicted);
}

void listCell(const ClassPair& cell, const IndexedMatrix& matrix, SampleListing& listing)
{
    const std::vector<Prediction>& all = predictionsOf(*listing.run, listing.areEntities);
    int64_t count = 0;
    for (const size_t prediction : predictionsIn(all, cell.truth, cell.predicted)) {
        listing.items.push_back({prediction});
        count += all[prediction].count;
    }
    listing.heading = cellText(matrix.matrix, cell) + ": " + toQt(matrix.amountText(count));
}

void listMistakes(const IndexedMatrixPtr& matrix, SampleListing& listing)
{
    const std::vector<Prediction>& all = predictionsOf(*listing.run, listing.areEntities);
    for (size_t index = 0; index < all.size(); ++index) {
        if (!all[index].isRight())
            listing.items.push_back({index, all[index].truth});
    }
    std::ranges::stable_sort(listing.items, std::greater(), [&](const SampleListing::Item& item) {
        const Prediction& prediction = all[item.prediction];
        return std::pair(prediction.count,
                         std::isnan(prediction.confidence) ? 0 : prediction.confidence);
    });
    listing.names = matrix;
    listing.heading = listing.items.empty()
        ? SampleReview::tr("No mistakes. Click a cell of the matrix to see its samples.")
        : SampleReview::tr(
              "All mistakes, as true → predicted: %1. Click a cell of the matrix to see its own.")
              .arg(toQt(matrix->amountText(matrix->total - matrix->matrix.correct())));
}

/// The samples that entered or left a cell, or all of them.
void listChanges(const ReviewRequest& request, SampleListing& listing)
{
    const RunChanges& changes = *request.changes;
    const bool areFixed = request.source == ReviewSource::Fixed;
    const bool areMistakes = changes.comparison.listsMistakes;
    if (areMistakes && areFixed)
        listing.run = changes.before;
    for (const RunComparison::Pair& pair :
         areFixed ? changes.comparison.fixed : changes.comparison.broken) {
        if (request.cell
            && !changes.concerns(pair, areFixed, request.cell->truth, request.cell->predicted))
            continue;
        listing.items.push_back(
            {pair.after,
             areMistakes ? listing.run->evaluation.predictions[pair.after].truth
                         : changes.before->evaluation.predictions[pair.before].predicted});
    }
    listing.names = changes.difference;
    listing.heading =
        (areMistakes
             ? (areFixed ? SampleReview::tr("Mistakes that are gone%1, as true → predicted: %2")
                         : SampleReview::tr("New mistakes%1, as true → predicted: %2"))
             : areFixed ? SampleReview::tr("Fixed%1, as before → after: %2")
                        : SampleReview::tr("Broken%1, as before → after: %2"))
            .arg(request.cell ? SampleReview::tr(" in %1").arg(
                     cellText(changes.difference->matrix, *request.cell))
                              : QString(),
                 toQt(counted(std::ssize(listing.items), changes.difference->unit)));
}

void listHurt(const PerplexityChange& change, SampleListing& listing)
{
    listing.passages = change.hurt;
    for (const PassageChange& passage : change.hurt)
        listing.items.push_back({passage.stretch.first + passage.stretch.count - 1});
    listing.heading =
        SampleReview::tr("Passages whose perplexity has risen, by the largest factor first: %L1")
            .arg(change.hurt.size());
}

SampleReview::ResultPtr listingOf(const ReviewRequest& request, const Progress& /*progress*/)
{
    auto listing = std::make_shared<SampleListing>(SampleListing{request.run, request.areEntities});
    const IndexedMatrixPtr& matrix =
        request.areEntities ? request.run->entityMatrix : request.run->matrix;
    if (request.source == ReviewSource::Hurt)
        listHurt(request.changes->comparison.perplexity.value(), *listing);
    else if (request.source != ReviewSource::Matrix)
        listChanges(request, *listing);
    else if (request.cell)
        listCell(*request.cell, *matrix, *listing);
    else
        listMistakes(matrix, *listing);
    return listing;
}

} // namespace

const Prediction& SampleListing::predictionAt(size_t row) const
{
    return predictionsOf(*run, areEntities)[items[row].prediction];
}

QString SampleListing::remarkAt(size_t row) const
{
    if (!passages.empty())
        return SampleReview::tr("perplexity %1 → %2")
            .arg(toQt(perplexityText(passages[row].before)),
                 toQt(perplexityText(passages[row].after)));
    // Under a thumbnail there is no room for synonyms.
    const auto nameOf = [this](int64_t id) {
        return classNameIn(names->matrix, id).section(", ", 0, 0);
    };
    return names ? nameOf(items[row].other) + "\n→ " + nameOf(predictionAt(row).predicted)
                 : QString();
}

SampleReview::SampleReview(DataSource& data, Evaluator& evaluator, Baseline& baseline, Jobs& jobs,
                           Reporter& reporter)
    : Analysis(jobs, listingOf)
    , m_data(data)
    , m_evaluator(evaluator)
    , m_baseline(baseline)
    , m_reporter(reporter)
{
    const auto again = [this] { show(asked().source, asked().cell); };
    connect(&evaluator, &Evaluator::resultChanged, this, again);
    connect(&baseline, &Baseline::resultChanged, this, [this, again] {
        if (asked().source != Source::Matrix)
            again();
    });
    connect(&data, &DataSource::sampleChanged, this, [this] {
        if (m_position
            && (m_data.source() != DataSource::Source::Data
                || result()->predictionAt(*m_position).sample != m_data.sampleIndex()))
            setPosition(std::nullopt);
    });
}

void SampleReview::show(Source source, std::optional<ClassPair> cell)
{
    ReviewRequest request{source, cell, false, m_evaluator.result(), m_baseline.result()};
    if (!request.run) {
        setPosition(std::nullopt);
        clear();
        return;
    }
    if (source != Source::Matrix && !request.changes && m_baseline.before()
        && !m_baseline.problem())
        return; // until the comparison is there
    if (source != Source::Matrix
        && !(request.changes && request.changes->listsSamples()
             && (source != Source::Hurt || request.changes->comparison.perplexity)))
        request = {.run = request.run};
    request.areEntities = request.source == Source::Matrix && showsEntities();
    const auto& labels =
        (request.areEntities ? request.run->entityMatrix : request.run->matrix)->matrix.labels;
    if (request.source == Source::Matrix && request.cell
        && (std::ranges::count(labels, cell->truth) == 0
            || std::ranges::count(labels, cell->predicted) == 0))
        request.cell.reset();
    run(std::move(request));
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
        if (const Prediction& listed = result()->predictionAt(row);
            listed.sample == m_data.sampleIndex()
            && listed.position == m_data.position().value_or(listed.position))
            m_position = row;
    }
    emit positionChanged();
}

void SampleReview::chooseFirst()
{
    if (!m_position && !isRunning() && result() && !result()->items.empty()
        && result()->run->dataset)
        choose(0);
}

void SampleReview::choose(size_t row)
{
    // Data that was read again with other settings still has the same samples.
    const EvaluationResult& listed = *result()->run;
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
    } else if (row != m_position) {
        m_position = row;
        const Prediction& chosen = result()->predictionAt(row);
        m_data.setSampleIndex(chosen.sample,
                              listed.scoresTokens() ? std::optional<int64_t>(chosen.position)
                                                    : std::nullopt);
        emit positionChanged();
    }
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
