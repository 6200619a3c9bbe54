#pragma once

#include "model/data/dataset.h"
#include "model/eval/confusion_matrix.h"

namespace moduscope {

struct Prediction {
    /// An index into the data set.
    int64_t sample = 0;
    int64_t truth = 0;
    int64_t predicted = 0;
    /// The predicted class's probability: the softmax of the scores, unless they already are one.
    float confidence = 0;
};

struct Evaluation {
    ConfusionMatrix matrix;
    /// Of the samples that count: those readable and not labelled -100.
    std::vector<Prediction> predictions;
    RunOptions run;
    /// From reading the first sample to having the matrix.
    double seconds = 0;
    Strings warnings;

    /// "Accuracy 93.10% (931 of 1,000 samples) on cpu, 32-true, in 0.4 s."
    std::string summary() const;
};

/// The output that holds class scores: the one named "logits", or else the first that has a row
/// of scores for each of `rows` samples. Undefined if there is none.
Tensor classScores(const NamedTensors& outputs, int64_t rows);

/// Streams the data through the network, `batchSize` samples at a time (0 chooses).
Evaluation evaluate(const Network& network, const Dataset& data, const RunOptions& run,
                    int64_t batchSize = 0, const Progress& progress = {});

/// Writes the columns index, true, predicted, confidence and source.
void writePredictions(const Evaluation& evaluation, const Dataset& data, std::ostream& stream);

} // namespace moduscope
