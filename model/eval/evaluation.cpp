#include "model/eval/evaluation.h"
#include "model/eval/metrics/score_table.h"
#include "model/eval/tasks/threshold_task.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <map>
#include <set>

namespace moduscope {

std::string perplexityText(double value)
{
    return value < 1e6 ? concat(std::fixed, std::setprecision(value < 1000 ? 2 : 0), value)
                       : concat(std::setprecision(3), value);
}

void Evaluation::sumUp(const Strings& classNames)
{
    matrix = countPredictions(predictions, classNames);
    task->sumUp(*this);
}

bool Evaluation::hasScoreRows() const
{
    return task == &classification() && scores
        && std::ranges::equal(scores->truths(), predictions, {}, {}, &Prediction::truth);
}

std::optional<double> Evaluation::topFiveAccuracy() const
{
    return topFiveHits ? std::optional(double(*topFiveHits) / double(matrix.total()))
                       : std::nullopt;
}

std::string Evaluation::summary() const
{
    const std::string partial = concat("Partial: cancelled after ", groupedDigits(samplesDone),
                                       " of ", counted(chosen.value_or(dataSize), "sample"), ". ");
    const std::string how = concat(std::fixed, std::setprecision(2), " on ", run.device.name, ", ",
                                   precisionTitle(run.precision), ", in ", seconds, " s");
    if (perplexity) {
        return concat(isPartial() ? partial : "",
                      trainedOn > 0 ? "Held-out perplexity " : "Perplexity ",
                      perplexityText(perplexity->value), " (",
                      counted(matrix.total(), task->unit()), ')', how, '.');
    }
    const std::optional<Task::Figure> figure = task->leadingFigure(*this);
    const std::string lead = figure ? concat(figure->title, ' ', fourDigits(figure->value)) : "";
    if (findings) {
        return concat(isPartial() ? partial : "", lead, " (", counted(count(), countedUnit()), ')',
                      isImported ? "" : how, '.');
    }
    return concat(isPartial() ? partial : "", lead, lead.empty() ? "" : ". ", std::fixed,
                  std::setprecision(2), trainedOn > 0 ? "Held-out accuracy " : "Accuracy ",
                  100 * matrix.accuracy(), "% (", groupedDigits(matrix.correct()), " of ",
                  counted(matrix.total(), task->unit()), ')', isImported ? "" : how, '.');
}

std::string Evaluation::details() const
{
    if (findings)
        return thresholdTaskOf(*this).detailsOf(*this);
    const auto percent = [](double fraction) {
        return concat(std::fixed, std::setprecision(2), 100 * fraction, '%');
    };
    const auto [low, high] = accuracyInterval;
    Strings parts = {concat("95% interval ", percent(low), " to ", percent(high),
                            task->wording().afterInterval)};
    if (perplexity) {
        parts = {concat("95% interval ", perplexityText(perplexity->interval.first), " to ",
                        perplexityText(perplexity->interval.second)),
                 concat("the likeliest token is right for ", percent(matrix.accuracy()))};
    }
    if (const std::optional<double> topFive = topFiveAccuracy())
        parts.push_back("top-5 " + percent(*topFive));
    if (corrected)
        parts.push_back(concat(percent(corrected->accuracyBefore), " without the ",
                               counted(corrected->labels, "corrected label")));
    return join(parts, "; ") + '.';
}

std::string Evaluation::ignoredText() const
{
    return concat("Ignored ", counted(ignored, task->unit()), " labelled -100.");
}

std::vector<size_t> predictionsIn(const std::vector<Prediction>& predictions, int64_t truth,
                                  int64_t predicted)
{
    std::vector<size_t> indices;
    for (size_t i = 0; i < predictions.size(); ++i) {
        if (predictions[i].truth == truth && predictions[i].predicted == predicted)
            indices.push_back(i);
    }
    std::ranges::stable_sort(indices, std::greater(), [&](size_t i) {
        return std::isnan(predictions[i].confidence) ? -1 : predictions[i].confidence;
    });
    return indices;
}

ConfusionMatrix countPredictions(const std::vector<Prediction>& predictions,
                                 const Strings& classNames)
{
    std::map<std::pair<int64_t, int64_t>, int64_t> counts;
    for (const Prediction& prediction : predictions)
        counts[{prediction.truth, prediction.predicted}] += prediction.count;
    std::set<int64_t> ids;
    for (const auto& [pair, count] : counts)
        ids.insert({pair.first, pair.second});

    ConfusionMatrix matrix{.labels = {ids.begin(), ids.end()}};
    for (const auto& [pair, count] : counts) {
        if (count != 0)
            matrix.cells.push_back(
                {matrix.indexOf(pair.first), matrix.indexOf(pair.second), count});
    }
    for (size_t i = 0; i < matrix.size() && !classNames.empty(); ++i) {
        const int64_t id = matrix.labels[i];
        matrix.names.push_back(id >= 0 && id < std::ssize(classNames) ? classNames[id]
                                                                      : std::to_string(id));
    }
    return matrix;
}

std::span<const Prediction> firstSampleOf(std::span<const Prediction> predictions)
{
    return {predictions.begin(), std::ranges::find_if(predictions, [&](const Prediction& other) {
                return other.sample != predictions.front().sample;
            })};
}

} // namespace moduscope
