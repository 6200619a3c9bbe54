#pragma once

#include "model/base/text.h"
#include "model/core/tensor.h"

#include <array>
#include <map>
#include <optional>
#include <span>
#include <variant>

namespace moduscope {

class Dataset;
struct Evaluation;
struct Prediction;

/// A kind of problem that a confusion matrix can judge. It holds all that differs between such
/// kinds, so that feeding, counting, ranks, comparison, sweeps and projects are written once.
///
/// The defaults suit a task in which a sample has several labelled things, each with one
/// Prediction.
class Task {
public:
    virtual ~Task() = default;

    /// As results and stored runs give it: "segmentation".
    virtual std::string_view name() const = 0;
    /// What has a label, and so what a matrix counts: "pixel".
    virtual std::string_view unit() const = 0;

    // Which data fits. Labels have a row for each sample of a batch.

    /// What is known about the scores beyond the shapes of one batch.
    struct Layout {
        /// The model scores each position at the one before it.
        bool isCausal = false;
        /// Whether the classes are along axis 1, once a batch has shown it.
        std::optional<bool> hasClassesFirst;
    };

    struct Aligned {
        /// With the classes last, after the axes of `labels`.
        Tensor scores;
        Tensor labels;
        /// See Scored.
        int32_t firstPosition = 0;
        /// What was done that the user would not assume. Mostly empty.
        std::string note;
    };

    /// Whether this output of a model could be the scores for these labels.
    virtual bool fits(const Tensor& output, const Tensor& labels) const = 0;
    /// For an error: the shape that such labels need. Empty if they are for another task.
    virtual std::string_view scoresNeededFor(const Tensor& labels) const = 0;
    /// For an output that fits.
    virtual Aligned align(const Tensor& output, const Tensor& labels, Layout& layout) const = 0;

    // How to count.

    /// Adds one batch's predictions, which are one for each labelled thing, to the run.
    virtual void keep(std::vector<Prediction> predictions, Evaluation& run) const;
    /// Whether keep() makes one Prediction of several things.
    virtual bool groupsPredictions() const { return false; }
    /// Whether keep() gets as each confidence the probability of the second of two classes,
    /// whichever is predicted.
    virtual bool ranksSecondClass() const { return false; }
    /// Curves get the scores of every nth thing. This is n, where all would be `values` numbers.
    virtual int64_t scoreStride(int64_t /*values*/) const { return 1; }
    /// Adds the figures that need the whole matrix, the accuracy's interval among them.
    virtual void sumUp(Evaluation& run) const;

    // How to compare two runs.

    /// Why it is not known of each thing whether it is right. Empty if it is.
    virtual std::string_view obstacleToPairing(const Evaluation& /*run*/) const { return {}; }
    /// `thing` counts all that the matrix counts, in the order of the samples.
    virtual bool isRight(const Evaluation& run, size_t thing) const;
    /// For what two runs have of one sample.
    virtual bool haveSameLabels(std::span<const Prediction> first,
                                std::span<const Prediction> second) const;
    /// Two-sided. `gains` has for each sample how many more of its things are right than before.
    virtual double pValueOf(std::vector<int64_t> gains) const;

    // What to show.

    /// The words that go with the figures above.
    struct Wording {
        std::string_view afterInterval = " (resampling whole samples)";
        std::string_view beforePValue = "Permuting whole samples, p";
        std::string_view afterUnknownLabel =
            ". To leave a label out, map it to -100 in a label map";
    };

    virtual Wording wording() const { return {}; }
    /// Where a prediction comes from, such as its file.
    virtual std::string sourceOf(const Prediction& prediction, const Dataset& data) const;
    /// A note on the labels that were -100.
    virtual std::string ignoredNote(const Evaluation& run, const Dataset& data) const;
    struct Figure {
        /// "Mean IoU", and in JSON "mean_iou".
        std::string title;
        std::string key;
        double value = 0;
    };
    /// What runs and edits are judged by, where the accuracy alone would mislead.
    virtual std::optional<Figure> leadingFigure(const Evaluation& /*run*/) const { return {}; }
    using TwoByTwo = std::array<std::array<int64_t, 2>, 2>;
    using Figures =
        std::map<std::string,
                 std::variant<int64_t, double, std::vector<double>, std::vector<TwoByTwo>>>;
    /// What it adds to a result in JSON, by key, and to the text of its report.
    virtual Figures ownFigures(const Evaluation& /*run*/) const { return {}; }
    virtual std::string figuresText(const Evaluation& /*run*/) const { return {}; }
};

// Each is defined in a folder of its own, and listed in allTasks().
const Task& classification();
const Task& tokenClassification();
const Task& segmentation();
const Task& languageModel();
const Task& multiLabel();
const Task& detection();

/// Data that names none is taken to be for the first that fits.
const std::vector<const Task*>& allTasks();

/// Throws Error, listing the names, for an unknown one.
const Task& taskNamed(std::string_view name);

} // namespace moduscope
