#include "model/eval/metrics/run_comparison.h"
#include "model/eval/tasks/threshold_task.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <map>
#include <set>

namespace moduscope {
namespace {

void subtractMatrices(const Evaluation& first, const Evaluation& second, RunComparison& result)
{
    const ConfusionMatrix& before = first.matrix;
    const ConfusionMatrix& after = second.matrix;
    result.accuracyBefore = first.accuracy();
    result.accuracyAfter = second.accuracy();
    const std::optional<Task::Figure> old = first.task->leadingFigure(first);
    if (const auto now = second.task->leadingFigure(second); old && now && old->key == now->key)
        result.figures = {*old, *now};
    ConfusionMatrix& difference = result.difference;
    std::ranges::set_union(before.labels, after.labels, std::back_inserter(difference.labels));
    std::vector<Confusion> cells;
    for (const int64_t id : difference.labels) {
        result.classes.push_back({id});
        if (!before.names.empty() || !after.names.empty())
            difference.names.push_back(std::to_string(id));
    }
    const auto add = [&](const Evaluation& run, int64_t sign,
                         Report::Row RunComparison::ClassChange::*side) {
        const ConfusionMatrix& matrix = run.matrix;
        const Report report = run.report();
        std::vector<size_t> places;
        places.reserve(matrix.size());
        for (const int64_t id : matrix.labels)
            places.push_back(difference.indexOf(id));
        for (size_t row = 0; row < matrix.size(); ++row) {
            if (row < report.classes.size())
                result.classes[places[row]].*side = report.classes[row];
            if (!matrix.names.empty())
                difference.names[places[row]] = matrix.names[row];
        }
        for (const Confusion& cell : matrix.cells)
            cells.push_back({places[cell.row], places[cell.column], sign * cell.count});
    };
    add(first, -1, &RunComparison::ClassChange::before);
    add(second, 1, &RunComparison::ClassChange::after);
    difference.setCells(std::move(cells));
    if (first.findings && second.findings)
        result.classes.pop_back(); // which stands for nothing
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

/// The matrix and the figures of those samples of `run` that `other` has too.
Evaluation sharedPart(const Evaluation& run, const Evaluation& other)
{
    Evaluation part{.task = run.task, .thresholds = run.thresholds};
    if (run.findings) {
        std::vector<int64_t> samples;
        std::ranges::set_intersection(run.findings->samples, other.findings->samples,
                                      std::back_inserter(samples));
        part.findings = std::make_shared<Findings>(*run.findings);
        part.findings->restrictTo(samples);
        thresholdTaskOf(part).conclude(part);
        return part;
    }
    const std::map<int64_t, SampleResult> others = bySample(other);
    std::ranges::copy_if(
        run.predictions, std::back_inserter(part.predictions),
        [&](const Prediction& prediction) { return others.contains(prediction.sample); });
    part.matrix = countPredictions(part.predictions, {});
    for (size_t i = 0; i < run.matrix.names.size(); ++i) {
        if (std::ranges::binary_search(part.matrix.labels, run.matrix.labels[i]))
            part.matrix.names.push_back(run.matrix.names[i]);
    }
    return part;
}

/// What a sample truly has, by class.
std::vector<int64_t> trueClassesIn(std::span<const Prediction> predictions,
                                   const Findings& findings)
{
    std::set<int64_t> classes;
    for (const Prediction& prediction : predictions)
        classes.insert(prediction.truth);
    classes.erase(findings.nothing());
    return {classes.begin(), classes.end()};
}

/// Like pair(), for tags and boxes.
std::string pairMistakes(const Evaluation& before, const Evaluation& after, RunComparison& result)
{
    if (before.findings->classes != after.findings->classes)
        return "they are of different classes";
    const ThresholdTask& task = thresholdTaskOf(before);
    result.listsMistakes = true;
    std::vector<int64_t> gains;
    for (const int64_t sample : before.findings->samples) {
        if (!std::ranges::binary_search(after.findings->samples, sample))
            continue;
        const std::span<const Prediction> old =
            std::ranges::equal_range(before.predictions, sample, {}, &Prediction::sample);
        const std::span<const Prediction> now =
            std::ranges::equal_range(after.predictions, sample, {}, &Prediction::sample);
        if (trueClassesIn(old, *before.findings) != trueClassesIn(now, *after.findings))
            return concat("sample ", sample, " has other labels in each");
        const auto oldMistakes = task.mistakesIn(*before.findings, old);
        const auto newMistakes = task.mistakesIn(*after.findings, now);
        const auto listOnlyIn = [](const auto& own, const auto& others, size_t first,
                                   std::vector<RunComparison::Pair>& list) {
            for (const auto& [key, index] : own) {
                if (!others.contains(key))
                    list.push_back({first + index, first + index});
            }
        };
        listOnlyIn(oldMistakes, newMistakes, old.data() - before.predictions.data(), result.fixed);
        listOnlyIn(newMistakes, oldMistakes, now.data() - after.predictions.data(), result.broken);
        gains.push_back(std::ssize(oldMistakes) - std::ssize(newMistakes));
    }
    result.pairedCount = std::ssize(gains);
    result.fixedCount = std::ssize(result.fixed);
    result.brokenCount = std::ssize(result.broken);
    result.pValue = task.pValueOf(std::move(gains));
    return result.pairedCount == 0 ? "they share no sample" : "";
}

/// Returns why the runs cannot be paired, or nothing.
std::string pair(const Evaluation& before, const Evaluation& after, RunComparison& result)
{
    const Task& task = *before.task;
    if (after.task != &task
        || (before.dataSize != after.dataSize && !before.isImported && !after.isImported))
        return "they are of different data";
    if (before.findings)
        return pairMistakes(before, after, result);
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
    const std::string_view unit = before.countedUnit();
    std::string text = concat(groupedDigits(result.fixedCount), " fixed, ",
                              groupedDigits(result.brokenCount), " broken");
    bool isGain = result.fixedCount > result.brokenCount;
    bool isSame = result.fixedCount + result.brokenCount == 0;
    if (const std::optional<PerplexityChange>& change = result.perplexity) {
        text = concat(counted(std::ssize(change->hurt), "passage"), " hurt");
        isGain = change->after < change->before;
        isSame = result.pValue == 1;
    }
    if (result.pairedCount < std::max(before.count(), after.count()))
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
    const bool differ =
        result.isPaired && result.pairedCount < std::max(before.count(), after.count());
    if (differ)
        subtractMatrices(sharedPart(before, after), sharedPart(after, before), result);
    else
        subtractMatrices(before, after, result);
    return result;
}

} // namespace moduscope
