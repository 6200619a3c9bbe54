#include "model/eval/metrics/run_comparison.h"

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
struct SampleResult {
    std::span<const Prediction> predictions;
    /// Among all things that the run counts. See Task::isRight().
    size_t firstThing = 0;
    size_t things = 0;
};

std::map<int64_t, SampleResult> bySample(const Evaluation& evaluation)
{
    std::map<int64_t, SampleResult> samples;
    size_t things = 0;
    for (std::span<const Prediction> rest = evaluation.predictions; !rest.empty();) {
        SampleResult sample{firstSampleOf(rest), things};
        for (const Prediction& prediction : sample.predictions)
            sample.things += prediction.count;
        samples.emplace(rest.front().sample, sample);
        things += sample.things;
        rest = rest.subspan(sample.predictions.size());
    }
    return samples;
}

/// The matrix of those samples of `run` that `other` has too.
ConfusionMatrix sharedMatrix(const Evaluation& run, const Evaluation& other)
{
    const std::map<int64_t, SampleResult> others = bySample(other);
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
    const Task& task = *before.task;
    if (after.task != &task
        || (before.dataSize != after.dataSize && !before.isImported && !after.isImported))
        return "they are of different data";
    for (const Evaluation* run : {&before, &after}) {
        if (const std::string_view obstacle = task.obstacleToPairing(*run); !obstacle.empty())
            return std::string(obstacle);
    }

    const std::map<int64_t, SampleResult> later = bySample(after);
    const bool listsPairs = !task.groupsPredictions();
    std::vector<int64_t> gains;
    for (const auto& [sample, old] : bySample(before)) {
        const auto found = later.find(sample);
        if (found == later.end())
            continue;
        const SampleResult& now = found->second;
        if (!task.haveSameLabels(old.predictions, now.predictions))
            return concat("sample ", sample, " has another label in each");
        result.pairedCount += int64_t(old.things);
        gains.push_back(0);
        for (size_t i = 0; i < old.things; ++i) {
            const RunComparison::Pair both{old.firstThing + i, now.firstThing + i};
            const bool isRight = task.isRight(after, both.after);
            if (task.isRight(before, both.before) == isRight)
                continue;
            ++(isRight ? result.fixedCount : result.brokenCount);
            gains.back() += isRight ? 1 : -1;
            if (listsPairs)
                (isRight ? result.fixed : result.broken).push_back(both);
        }
    }
    if (before.perplexity && result.pairedCount > 0)
        result.perplexity = comparePerplexities(before, after);
    result.pValue = result.perplexity ? result.perplexity->pValue : task.pValueOf(std::move(gains));
    return result.pairedCount == 0 ? "they share no sample" : "";
}

std::string verdictOn(const RunComparison& result, const Evaluation& before,
                      const Evaluation& after)
{
    constexpr double significance = 0.05;
    const std::string_view unit = before.task->unit();
    std::string text = concat(groupedDigits(result.fixedCount), " fixed, ",
                              groupedDigits(result.brokenCount), " broken");
    bool isGain = result.fixedCount > result.brokenCount;
    bool isSame = result.fixedCount + result.brokenCount == 0;
    if (const std::optional<PerplexityChange>& change = result.perplexity) {
        text = concat(counted(std::ssize(change->hurt), "passage"), " hurt");
        isGain = change->after < change->before;
        isSame = result.pValue == 1;
    }
    if (result.pairedCount < std::max(before.matrix.total(), after.matrix.total()))
        text += concat(", of the ", counted(result.pairedCount, unit), " that both runs have");
    if (isSame)
        return text + '.';
    text += concat(". ", before.task->wording().beforePValue, ' ',
                   result.pValue < 1e-4 ? "< 0.0001"
                                        : concat("= ", std::setprecision(2), result.pValue));
    if (result.pValue >= significance)
        return text + ", so the difference may be noise.";
    return concat(text, ", so the ", isGain ? "gain" : "loss", " is unlikely to be noise.");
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
