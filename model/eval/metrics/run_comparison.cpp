#include "model/eval/metrics/run_comparison.h"

#include "model/eval/metrics/uncertainty.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <map>

namespace moduscope {
namespace {

void subtractMatrices(const ConfusionMatrix& before, const ConfusionMatrix& after,
                      RunComparison& result)
{
    result.accuracyBefore = before.accuracy();
    result.accuracyAfter = after.accuracy();
    ConfusionMatrix& difference = result.difference;
    std::ranges::set_union(before.labels, after.labels, std::back_inserter(difference.labels));
    std::vector<Confusion> cells;
    for (const int64_t id : difference.labels) {
        result.classes.push_back({id});
        if (!before.names.empty() || !after.names.empty())
            difference.names.push_back(std::to_string(id));
    }
    const auto add = [&](const ConfusionMatrix& matrix, int64_t sign,
                         Report::Row RunComparison::ClassChange::*side) {
        const Report report(matrix);
        std::vector<size_t> places;
        places.reserve(matrix.size());
        for (const int64_t id : matrix.labels)
            places.push_back(difference.indexOf(id));
        for (size_t row = 0; row < matrix.size(); ++row) {
            result.classes[places[row]].*side = report.classes[row];
            if (!matrix.names.empty())
                difference.names[places[row]] = matrix.names[row];
        }
        for (const Confusion& cell : matrix.cells)
            cells.push_back({places[cell.row], places[cell.column], sign * cell.count});
    };
    add(before, -1, &RunComparison::ClassChange::before);
    add(after, 1, &RunComparison::ClassChange::after);
    difference.setCells(std::move(cells));
}

/// What one run has of one sample.
struct Partition {
    std::span<const Prediction> predictions;
    /// Where its pixels start in Evaluation::pixelHits.
    size_t firstPixel = 0;
    /// How often each class is the true one.
    std::map<int64_t, int64_t> truths() const
    {
        std::map<int64_t, int64_t> counts;
        for (const Prediction& prediction : predictions)
            counts[prediction.truth] += prediction.count;
        return counts;
    }
    size_t size() const
    {
        size_t sum = 0;
        for (const Prediction& prediction : predictions)
            sum += prediction.count;
        return sum;
    }
};

std::map<int64_t, Partition> sharesOf(const Evaluation& evaluation)
{
    std::map<int64_t, Partition> fractions;
    size_t pixels = 0;
    for (std::span<const Prediction> rest = evaluation.predictions; !rest.empty();) {
        const Partition fraction{firstSampleOf(rest), pixels};
        fractions.emplace(rest.front().sample, fraction);
        pixels += fraction.size();
        rest = rest.subspan(fraction.predictions.size());
    }
    return fractions;
}

/// The matrix of those samples of `run` that `other` has too.
ConfusionMatrix sharedMatrix(const Evaluation& run, const Evaluation& other)
{
    const std::map<int64_t, Partition> others = sharesOf(other);
    std::vector<Prediction> shared;
    std::ranges::copy_if(
        run.predictions, std::back_inserter(shared),
        [&](const Prediction& prediction) { return others.contains(prediction.sample); });
    ConfusionMatrix matrix = countPredictions(shared, {});
    for (size_t i = 0; i < run.matrix.names.size(); ++i) {
        if (std::ranges::binary_search(matrix.labels, run.matrix.labels[i]))
            matrix.names.push_back(run.matrix.names[i]);
    }
    return matrix;
}

/// Returns why the runs cannot be paired, or nothing.
std::string pair(const Evaluation& before, const Evaluation& after, RunComparison& result)
{
    const bool arePixels = before.unit == Unit::Pixel;
    if (before.unit != after.unit
        || (before.dataSize != after.dataSize && !before.isImported && !after.isImported))
        return "they are of different data";
    if (arePixels && (before.pixelHits.empty() || after.pixelHits.empty()))
        return "a file of predictions does not say which pixels are right";
    const std::map<int64_t, Partition> later = sharesOf(after);
    std::vector<int64_t> gains;
    for (const auto& [sample, old] : sharesOf(before)) {
        const auto found = later.find(sample);
        if (found == later.end())
            continue;
        const Partition& now = found->second;
        if (arePixels ? old.truths() != now.truths()
                      : !std::ranges::equal(old.predictions, now.predictions, {},
                                            &Prediction::truth, &Prediction::truth))
            return concat("sample ", sample, " has another label in each");
        const size_t size = old.size();
        result.pairedCount += int64_t(size);
        gains.push_back(0);
        for (size_t i = 0; i < size; ++i) {
            const bool wasRight =
                arePixels ? before.pixelHits[old.firstPixel + i] : old.predictions[i].isRight();
            const bool isRight =
                arePixels ? after.pixelHits[now.firstPixel + i] : now.predictions[i].isRight();
            if (wasRight == isRight)
                continue;
            ++(isRight ? result.fixedCount : result.brokenCount);
            gains.back() += isRight ? 1 : -1;
            if (!arePixels) {
                (isRight ? result.fixed : result.broken)
                    .push_back({size_t(&old.predictions[i] - before.predictions.data()),
                                size_t(&now.predictions[i] - after.predictions.data())});
            }
        }
    }
    result.pValue = before.unit == Unit::Sample ? mcNemarTest(result.fixedCount, result.brokenCount)
                                                : permutationTest(std::move(gains));
    return result.pairedCount == 0 ? "they share no sample" : "";
}

std::string verdictOn(const RunComparison& result, const Evaluation& before,
                      const Evaluation& after)
{
    constexpr double significance = 0.05;
    const std::string_view unit = unitName(before.unit);
    std::string text = concat(groupedDigits(result.fixedCount), " fixed, ",
                              groupedDigits(result.brokenCount), " broken");
    if (result.pairedCount < std::max(before.matrix.total(), after.matrix.total()))
        text += concat(", of the ", counted(result.pairedCount, unit), " that both runs have");
    if (result.fixedCount + result.brokenCount == 0)
        return text + '.';
    text += (before.unit == Unit::Sample ? ". McNemar's p " : ". Permuting whole samples, p ")
        + (result.pValue < 1e-4 ? "< 0.0001" : concat("= ", std::setprecision(2), result.pValue));
    if (result.pValue >= significance)
        return text + ", so the difference may be noise.";
    return concat(text, ", so the ", result.fixedCount > result.brokenCount ? "gain" : "loss",
                  " is unlikely to be noise.");
}

} // namespace

RunComparison compareRuns(const Evaluation& before, const Evaluation& after)
{
    RunComparison result;
    if (const std::string obstacle = pair(before, after, result); !obstacle.empty()) {
        result = {.verdict =
                      concat("The runs cannot be compared sample by sample, as ", obstacle, '.')};
    } else {
        result.isPaired = true;
        result.verdict = verdictOn(result, before, after);
    }
    const bool differ = result.isPaired
        && result.pairedCount < std::max(before.matrix.total(), after.matrix.total());
    if (differ)
        subtractMatrices(sharedMatrix(before, after), sharedMatrix(after, before), result);
    else
        subtractMatrices(before.matrix, after.matrix, result);
    return result;
}

} // namespace moduscope
