#pragma once

#include "model/eval/evaluation.h"
#include "model/eval/metrics/curves.h"

namespace moduscope {

/// A task in which each sample has a set of things, and the model a score for each that it might
/// have. A run keeps those as its Findings, so other thresholds need no further run.
class ThresholdTask : public Task {
public:
    /// Gives a run whose findings are all there, with their classes, its figures, and judges it.
    void conclude(Evaluation& run) const;
    /// Derives the predictions, the matrix and the report anew.
    void judge(Evaluation& run, const Thresholds& thresholds) const;

    virtual Thresholds usualThresholds() const = 0;
    /// See Evaluation::details().
    virtual std::string detailsOf(const Evaluation& run) const = 0;
    /// See classCurves().
    virtual std::optional<Curves> curvesOf(const Findings& findings, int64_t classId) const = 0;

    /// Tells one mistake in a sample from the others, in any run on the same data.
    using MistakeKey = std::pair<int64_t, int64_t>;
    /// For the predictions of one sample: each mistake, and the index of one that shows it.
    virtual std::map<MistakeKey, size_t>
    mistakesIn(const Findings& findings, std::span<const Prediction> predictions) const = 0;

    Wording wording() const override
    {
        return {.beforePValue = "For the mistakes at this threshold, p", .afterUnknownLabel = ""};
    }
    std::string figuresText(const Evaluation& run) const override
    {
        return run.report().columnsText();
    }

protected:
    /// What the matrix calls its last class.
    virtual std::string_view nameOfNothing() const = 0;
    /// Puts the findings in order, and works out their figures.
    virtual void rank(Findings& findings) const = 0;
    virtual std::vector<Prediction> predictionsAt(const Findings& findings,
                                                  const Thresholds& thresholds) const = 0;
    /// Once the run has its matrix. `names` are those of the report's rows.
    virtual Report reportOf(const Evaluation& run, const Strings& names) const = 0;

    static Report::Column columnOf(std::string title, const Findings& findings,
                                   double Findings::ClassFigures::*figure);
};

/// The run must have findings.
const ThresholdTask& thresholdTaskOf(const Evaluation& run);

} // namespace moduscope
