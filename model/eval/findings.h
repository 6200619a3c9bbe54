#pragma once

#include "model/image/box.h"

namespace moduscope {

/// Where scores become answers. A run takes its task's usual value for one that is not set.
struct Thresholds {
    /// The least score of a tag or a box that counts as predicted.
    std::optional<double> confidence;
    /// The least intersection over union of a box and the object that it stands for.
    std::optional<double> overlap;

    bool operator==(const Thresholds&) const = default;
};

/// What a model makes of one tag for one sample.
struct TagScore {
    int32_t sample = 0;
    int32_t classId = 0;
    float probability = 0;
    /// 1 if the sample has the tag.
    int32_t isTrue = 0;

    /// In the score's own precision, so that a tag's best threshold includes the score that it is.
    bool isPredicted(const Thresholds& thresholds) const
    {
        return probability >= float(thresholds.confidence.value());
    }
};

/// All that a run keeps for a ThresholdTask, from which its predictions at any thresholds follow.
/// It no longer changes once the run has ended, and by then each list is in the order of the
/// samples.
struct Findings {
    /// What does not depend on a threshold. NaN where it is not defined.
    struct ClassFigures {
        double averagePrecision = 0;
        /// Of boxes: at just one overlap.
        double at50 = 0;
        double at75 = 0;
        /// Of tags: where the F1 is highest.
        double bestThreshold = 0;
        double bestF1 = 0;
    };

    std::vector<int64_t> samples;
    std::vector<TagScore> tags;
    std::vector<Object> truths;
    /// Within a sample, the best first.
    std::vector<Object> found;

    /// The ids that are judged, ascending, with a name and figures for each.
    std::vector<int64_t> classes;
    Strings names;
    std::vector<ClassFigures> figures;

    /// The id of the matrix's last class, which stands for no tag or no object.
    int64_t nothing() const { return classes.back() + 1; }
    size_t indexOf(int64_t classId) const
    {
        return std::ranges::lower_bound(classes, classId) - classes.begin();
    }
    /// The mean over the classes for which it is defined.
    double meanOf(double ClassFigures::*figure) const;

    /// Calls `visit` with each of the lists that a model's run fills.
    template <typename Self, typename Visit> static void forEachList(Self& findings, Visit&& visit)
    {
        visit("samples", findings.samples);
        visit("tags", findings.tags);
        visit("truths", findings.truths);
        visit("found", findings.found);
    }
    /// `namesById` may be empty, or too short.
    void setClasses(const std::vector<int64_t>& ids, const Strings& namesById);
    void append(const Findings& more);
    /// Keeps only what is of those samples, which are ascending.
    void restrictTo(const std::vector<int64_t>& kept);
};

} // namespace moduscope
