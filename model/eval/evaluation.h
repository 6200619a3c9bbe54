#pragma once

#include "model/core/device.h"
#include "model/eval/findings.h"
#include "model/eval/metrics/calibration.h"
#include "model/eval/metrics/confusion_matrix.h"
#include "model/eval/metrics/report.h"
#include "model/eval/tasks/task.h"
#include "model/image/preprocessing.h"

#include <cmath>
#include <memory>
#include <optional>
#include <span>

namespace moduscope {

struct Entities;
class ScoreTable;

struct Prediction {
    /// An index into the data set.
    int64_t sample = 0;
    int64_t truth = 0;
    int64_t predicted = 0;
    /// The predicted class's probability: the softmax of the scores, unless they already are one.
    /// NaN where it is not known.
    float confidence = 0;
    /// The token's place in its sample, and that of the last one where an entity spans several. Of
    /// an object: the indices into the findings of the true and the found one, or -1.
    int32_t position = 0;
    int32_t lastPosition = 0;
    /// The pixels of one sample that fall into one cell are one prediction, with their mean
    /// confidence.
    int32_t count = 1;
    /// The negative logarithm of the true class's probability, and by how much that probability
    /// exceeds the highest other one. NaN for pixels, tags and boxes, and where there are no
    /// scores. A language model's have no margin.
    float loss = NAN;
    float margin = NAN;

    bool isRight() const { return truth == predicted; }
};

struct Perplexity {
    double value = 0;
    /// At 95%, by the spread between passages.
    std::pair<double, double> interval;
};

/// "29.94", with fewer decimals where it is large.
std::string perplexityText(double value);

struct Evaluation {
    ConfusionMatrix matrix;
    /// See uncertainty.h.
    std::pair<double, double> accuracyInterval;
    /// Of a language model.
    std::optional<Perplexity> perplexity;
    /// Of all that counts: what is readable and not labelled -100. By sample, then by position.
    std::vector<Prediction> predictions;
    RunOptions run;
    /// From reading the first sample to having the matrix.
    double seconds = 0;
    Strings warnings;

    const Task* task = &classification();
    /// How many samples the data has, and how many the run got through.
    int64_t dataSize = 0;
    int64_t samplesDone = 0;
    /// How many it was to run, if not all.
    std::optional<int64_t> chosen;
    /// How many samples were left out because the model's weights were fitted to them.
    int64_t trainedOn = 0;
    /// How many labels were -100.
    int64_t ignored = 0;
    /// See Dataset::truncatedWords().
    int64_t truncatedWords = 0;
    /// For each sample that could not be read: its name and the cause.
    Strings unreadable;
    /// How often the true class was among the five best. Only with scores for more than five.
    std::optional<int64_t> topFiveHits;
    /// Empty where there are no confidences.
    Calibration calibration;
    /// Null where there are no scores, or they were not kept. See classCurves() and hasScoreRows().
    std::shared_ptr<const ScoreTable> scores;
    /// Null unless tokens have BIO tags.
    std::shared_ptr<const Entities> entities;
    /// Where the task groups predictions: for each thing that counts, whether it is right.
    std::vector<bool> hits;

    // Only of a ThresholdTask, whose predictions and report follow from the other two.
    std::shared_ptr<Findings> findings;
    Thresholds thresholds;
    std::shared_ptr<const Report> ownReport;

    /// Whether it ran by the optimised graph, and from values that an earlier run has left.
    bool wasOptimised = false;
    bool usedCache = false;
    Strings notes;
    /// How the data was read, which an export keeps. See Dataset::modelClassNames().
    std::optional<Preprocessing> preprocessing;
    Strings modelClassNames;

    /// The predictions were read from a file, so `run` says nothing.
    bool isImported = false;
    /// What such a file says of each prediction's source, or with findings of each sample's. May be
    /// empty.
    Strings sources;

    /// Of a run whose labels the user has changed since.
    struct Corrected {
        int64_t labels = 0;
        double accuracyBefore = 0;
    };
    std::optional<Corrected> corrected;

    /// Derives the matrix and the task's figures from `predictions`. Names are by class id.
    void sumUp(const Strings& classNames);

    Report report() const { return ownReport ? *ownReport : Report(matrix); }
    /// The share of count() that is right. A sample with tags is right only if all of them are.
    double accuracy() const { return ownReport ? ownReport->accuracy : matrix.accuracy(); }
    /// What the matrix counts, or with findings the samples.
    int64_t count() const { return findings ? std::ssize(findings->samples) : matrix.total(); }
    std::string_view countedUnit() const { return findings ? "sample" : task->unit(); }

    /// Whether each sample has one class, and `scores` a row for each of `predictions`.
    bool hasScoreRows() const;
    /// It was cancelled.
    bool isPartial() const { return samplesDone < chosen.value_or(dataSize); }
    std::optional<double> topFiveAccuracy() const;

    /// "Accuracy 93.10% (931 of 1,000 samples) on cpu, float32, in 0.4 s."
    std::string summary() const;
    /// "95% interval 91.4% to 94.5%; top-5 99.8%; entity F1 0.6120."
    std::string details() const;
    /// "Ignored 3 samples labelled -100."
    std::string ignoredText() const;
};

/// The indices of the predictions in one cell, given by class ids, most confident first.
std::vector<size_t> predictionsIn(const std::vector<Prediction>& predictions, int64_t truth,
                                  int64_t predicted);

/// The predictions at the start that are of one sample.
std::span<const Prediction> firstSampleOf(std::span<const Prediction> predictions);

ConfusionMatrix countPredictions(const std::vector<Prediction>& predictions,
                                 const Strings& classNames);

} // namespace moduscope
