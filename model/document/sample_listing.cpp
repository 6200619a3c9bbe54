#include "model/document/sample_listing.h"

#include "model/document/convert.h"
#include "model/document/sample_filter.h"
#include "model/eval/tasks/tokens/entities.h"

#include <QLocale>
#include <algorithm>
#include <cmath>

namespace moduscope {
namespace {

using ReviewSource = ReviewRequest::Source;

const std::vector<Prediction>& predictionsOf(const EvaluationResult& run, bool areEntities)
{
    return areEntities ? run.evaluation.entities->predictions : run.evaluation.predictions;
}

/// Under a thumbnail there is no room for synonyms.
QString briefNameIn(const ConfusionMatrix& matrix, int64_t id)
{
    return classNameIn(matrix, id).section(", ", 0, 0);
}

/// A key that is NaN comes last.
template <typename Key> void sortItems(SampleListing& listing, const Key& keyOf)
{
    const std::vector<Prediction>& all = predictionsOf(*listing.run, listing.areEntities);
    std::vector<std::pair<double, SampleListing::Item>> keyed;
    keyed.reserve(listing.items.size());
    for (const SampleListing::Item& item : listing.items) {
        const double key = keyOf(all[item.prediction]);
        keyed.emplace_back(std::isnan(key) ? HUGE_VAL : key, item);
    }
    std::ranges::stable_sort(keyed, {}, &std::pair<double, SampleListing::Item>::first);
    std::ranges::transform(keyed, listing.items.begin(),
                           &std::pair<double, SampleListing::Item>::second);
}

bool isInCell(const ReviewRequest& request, const Prediction& one)
{
    if (request.block)
        return request.block->truths.contains(one.truth)
            && request.block->predicted.contains(one.predicted);
    return !request.cell || *request.cell == ClassPair{one.truth, one.predicted};
}

void listPredictions(const ReviewRequest& request, const IndexedMatrixPtr& matrix,
                     SampleListing& listing)
{
    const bool areMistakes =
        request.source == ReviewSource::Matrix && !request.cell && !request.block;
    const std::vector<Prediction>& all = predictionsOf(*listing.run, listing.areEntities);
    for (size_t index = 0; index < all.size(); ++index) {
        if (areMistakes ? !all[index].isRight() : isInCell(request, all[index]))
            listing.items.push_back({index, all[index].truth});
    }
    listing.names = request.cell ? nullptr : matrix;
}

/// Those that were decided on stay, in the cell that they came from.
void listSuspects(const ReviewRequest& request, SampleListing& listing)
{
    const RunPtr original = uncorrected(request.run);
    const ConfusionMatrix& names = original->evaluation.matrix;
    for (const Suspect& suspect : request.suspects ? *request.suspects : std::vector<Suspect>()) {
        const Prediction& one = original->evaluation.predictions[suspect.prediction];
        if (!isInCell(request, one))
            continue;
        const int64_t now = request.run->evaluation.predictions[suspect.prediction].truth;
        listing.items.push_back({suspect.prediction, one.truth, listing.suspects.size()});
        listing.suspects.push_back(suspect);
        listing.areSettled.push_back(request.decisions.contains(one.sample));
        listing.remarks.append(
            briefNameIn(names, one.truth) + '\n'
            + (!listing.areSettled.back() ? "→ " + briefNameIn(names, suspect.suggested) + '?'
                   : now == one.truth     ? QObject::tr("✗ label kept")
                                      : "✓ " + briefNameIn(request.run->evaluation.matrix, now)));
    }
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
}

void listHurt(const PerplexityChange& change, SampleListing& listing)
{
    listing.passages = change.hurt;
    for (const PassageChange& passage : change.hurt) {
        listing.items.push_back(
            {passage.stretch.first + passage.stretch.count - 1, 0, listing.items.size()});
        listing.remarks.append(
            QObject::tr("perplexity %1 → %2")
                .arg(toQt(perplexityText(passage.before)), toQt(perplexityText(passage.after))));
    }
}

void narrow(const ReviewRequest& request, const IndexedMatrix& matrix, SampleListing& listing)
{
    const PredictionTest passes = parseSampleFilter(request.filter, *listing.run, matrix.matrix);
    const auto isInSubset = [&](const Prediction& one) {
        return !request.subset || std::ranges::binary_search(request.subset->samples, one.sample);
    };
    const std::vector<Prediction>& all = predictionsOf(*listing.run, listing.areEntities);
    std::erase_if(listing.items, [&](const SampleListing::Item& item) {
        return !isInSubset(all[item.prediction]) || !passes(all[item.prediction]);
    });
    if (!request.subset)
        return;
    ConfusionMatrix counts = matrix.matrix;
    std::map<std::pair<int64_t, int64_t>, int64_t> sums;
    for (const Prediction& one : predictionsOf(*request.run, listing.areEntities)) {
        if (isInSubset(one))
            sums[{one.truth, one.predicted}] += one.count;
    }
    counts.cells.clear();
    for (const auto& [pair, count] : sums)
        counts.cells.push_back({counts.indexOf(pair.first), counts.indexOf(pair.second), count});
    listing.subsetMatrix =
        std::make_shared<IndexedMatrix>(std::move(counts), matrix.unit, matrix.kind);
}

void putInOrder(const ReviewRequest& request, SampleListing& listing)
{
    using enum ReviewRequest::Order;
    if (request.order == Usual && request.isRanked())
        return;
    sortItems(listing,
              [order = request.order,
               isCell = request.cell.has_value()](const Prediction& one) -> double {
                  switch (order) {
                  case Loss:
                      return -one.loss;
                  case Margin:
                      return one.margin;
                  case LeastConfident:
                      return one.confidence;
                  case Data:
                      return double(one.sample);
                  default: // of pixels from several cells, the largest patch first
                      return (isCell ? 0 : -2.0 * one.count)
                          - (std::isnan(one.confidence) ? -0.5 : one.confidence);
                  }
              });
}

QString cellTitleOf(const ReviewRequest& request, const IndexedMatrix& matrix)
{
    if (!request.cell)
        return request.block ? request.block->title : QString();
    const ConfusionMatrix& names =
        (request.comparesRuns() ? *request.changes->difference : matrix).matrix;
    return classNameIn(names, request.cell->truth) + " → "
        + classNameIn(names, request.cell->predicted);
}

QString settledText(const SampleListing& listing)
{
    const auto count = std::ranges::count_if(listing.items, [&](const SampleListing::Item& item) {
        return listing.areSettled[item.detail];
    });
    return count == 0 ? QString() : QObject::tr(", %L1 reviewed").arg(count);
}

QString headingOf(const ReviewRequest& request, const IndexedMatrix& matrix,
                  const SampleListing& listing)
{
    int64_t count = 0;
    for (size_t row = 0; row < listing.items.size(); ++row)
        count += listing.predictionAt(row).count;
    const QString amount = toQt(matrix.amountText(count));
    const QString& cell = listing.cellTitle;
    const QString place = cell.isEmpty() ? cell : QObject::tr(" in %1").arg(cell);
    const bool areMistakes = request.comparesRuns() && request.changes->comparison.listsMistakes;
    switch (request.source) {
    case ReviewSource::All:
        return QObject::tr("All, as true → predicted: %1").arg(amount);
    case ReviewSource::Suspects:
        if (count == 0 && request.suspects && !request.suspects->empty())
            return QObject::tr("No suspected label%1. The whole run has %2.")
                .arg(place.isEmpty() ? QObject::tr(" here") : place,
                     QLocale().toString(qint64(request.suspects->size())));
        return QObject::tr("Suspected labels%1, each with a suggestion: %2").arg(place, amount)
            + settledText(listing);
    case ReviewSource::Fixed:
        return (areMistakes ? QObject::tr("Mistakes that are gone%1, as true → predicted: %2")
                            : QObject::tr("Fixed%1, as before → after: %2"))
            .arg(place, amount);
    case ReviewSource::Broken:
        return (areMistakes ? QObject::tr("New mistakes%1, as true → predicted: %2")
                            : QObject::tr("Broken%1, as before → after: %2"))
            .arg(place, amount);
    case ReviewSource::Hurt:
        return QObject::tr("Passages whose perplexity has risen, by the largest factor first: %L1")
            .arg(count);
    default:
        return !cell.isEmpty() ? cell + ": " + amount
            : count == 0
            ? QObject::tr("No mistakes. Click a cell of the matrix to see its samples.")
            : QObject::tr("All mistakes, as true → predicted: %1. Click a cell of the matrix to "
                          "see its own.")
                  .arg(amount);
    }
}

} // namespace

QString classNameIn(const ConfusionMatrix& matrix, int64_t id)
{
    constexpr size_t longestName = 60;
    return toQt(shortened(matrix.nameOf(id), longestName));
}

std::shared_ptr<const SampleListing> listingOf(const ReviewRequest& request,
                                               const Progress& /*progress*/)
{
    auto listing = std::make_shared<SampleListing>(SampleListing{request.run, request.areEntities});
    const IndexedMatrixPtr& matrix =
        request.areEntities ? request.run->entityMatrix : request.run->matrix;
    if (request.source == ReviewSource::Hurt)
        listHurt(request.changes->comparison.perplexity.value(), *listing);
    else if (request.comparesRuns())
        listChanges(request, *listing);
    else if (request.source == ReviewSource::Suspects)
        listSuspects(request, *listing);
    else
        listPredictions(request, matrix, *listing);
    narrow(request, *matrix, *listing);
    putInOrder(request, *listing);
    listing->cellTitle = cellTitleOf(request, *matrix);
    listing->heading = headingOf(request, *matrix, *listing);
    return listing;
}

const Prediction& SampleListing::predictionAt(size_t row) const
{
    return predictionsOf(*run, areEntities)[items[row].prediction];
}

const PassageChange* SampleListing::passageAt(size_t row) const
{
    return passages.empty() ? nullptr : &passages[items[row].detail];
}

const Suspect* SampleListing::suspectAt(size_t row) const
{
    return suspects.empty() ? nullptr : &suspects[items[row].detail];
}

QString SampleListing::remarkAt(size_t row) const
{
    if (!remarks.isEmpty())
        return remarks[qsizetype(items[row].detail)];
    return names ? briefNameIn(names->matrix, items[row].other) + "\n→ "
            + briefNameIn(names->matrix, predictionAt(row).predicted)
                 : QString();
}

} // namespace moduscope
