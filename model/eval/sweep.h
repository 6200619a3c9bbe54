#pragma once

#include "model/eval/evaluate.h"
#include "model/transforms/step.h"

#include <functional>
#include <string>
#include <vector>

namespace moduscope {

/// What one step costs at each of several modules, taken one at a time.
struct Sweep {
    struct Point {
        /// Why the step cannot be applied or run there. If there is a reason, the rest is not set.
        std::string refusal;
        double accuracy = 0;
        /// The baseline's accuracy less this one, so a gain is negative.
        double lost = 0;
        int64_t fixed = 0;
        int64_t broken = 0;
        /// Against the baseline. See RunComparison::pValue.
        double pValue = 1;
        double seconds = 0;
        bool usedCache = false;
        /// Those that the baseline does not have.
        Strings warnings;
        /// Of a language model.
        double perplexity = 0;
        /// Where the task has a leading figure.
        double figure = 0;
        /// The mean squared change of the true class's probability. It tells layers apart
        /// on far fewer samples than accuracy does. Projects do not keep it.
        double disturbance = 0;

        bool isMeasured() const { return refusal.empty(); }
    };

    /// Its selector names the modules.
    Step step;
    /// In the order of the tree.
    Strings paths;
    /// In a sweep over attention heads, one for each of `paths`, which then repeat.
    std::vector<int64_t> heads;
    /// For the first of `paths`: all of them, unless the sweep is under way or was cancelled.
    std::vector<Point> points;

    // Of the baseline, which is the network without the step.
    double accuracy = 0;
    std::optional<double> perplexity;
    std::optional<Task::Figure> figure;
    int64_t count = 0;
    /// See Task::unit().
    std::string unit = "sample";
    Device device;
    Strings notes;
    Strings warnings;

    bool isPartial() const { return points.size() < paths.size(); }
    /// The step as it is applied to one of `paths`.
    Step stepAt(size_t index) const;
    /// The path, and the head if there is one.
    std::string titleAt(size_t index) const;
    /// What a point has lost: the rise in perplexity, or else points of the leading figure or of
    /// the accuracy.
    double costOf(const Point& point) const
    {
        return perplexity ? point.perplexity - *perplexity
                          : 100 * (figure ? figure->value - point.figure : point.lost);
    }
    /// What that is of: "Perplexity", "mAP", "Accuracy".
    std::string measure() const;
    double valueOf(const Point& point) const
    {
        return perplexity ? point.perplexity : figure ? point.figure : point.accuracy;
    }
    std::string valueText(const Point& point) const;
    /// "prune (amount 0.5) on 9 modules in turn, from 93.10% of 1,000 samples. fc loses most: …"
    std::string summary() const;
};

/// The transforms that a sweep takes.
const Strings& sweepOps();

/// Evaluates the network, and then a copy of it with the step for each module that the step's
/// selector names. "." stands for every layer that has a weight matrix or kernel. An `ablate`
/// without channels takes each of its heads in turn, or all, in each selected attention module.
///
/// The copies start from what the first run leaves in `options.cache`, and add nothing to it.
/// `onCopy` is called before such a run, and `onChange` after each run. Once the first is done,
/// cancelling returns what there is. Throws Error, before any run, if no module takes the step.
Sweep sweepModules(const Network& network, const Dataset& data, const Step& step,
                   EvaluationOptions options, const Progress& progress = {},
                   const std::function<void(const Sweep&)>& onChange = {},
                   const std::function<void(size_t point, const Network&)>& onCopy = {});

} // namespace moduscope
