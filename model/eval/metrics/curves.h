#pragma once

#include "model/eval/evaluation.h"

namespace moduscope {

/// One class against the rest, as scikit-learn's `precision_recall_curve` and `roc_curve` give it.
struct Curves {
    struct Point {
        float threshold = 0;
        double precision = 0;
        /// Also the true positive rate.
        double recall = 0;
        double falsePositiveRate = 0;
    };

    /// One for each distinct score, from the highest down. A plot starts the first curve at
    /// recall 0 and precision 1, and the second at the origin.
    std::vector<Point> points;
    double averagePrecision = 0;
    /// NaN for objects, which have no true negatives.
    double rocArea = 0;
    /// Above 1 where the curves are of every so-manyth pixel.
    int64_t stride = 1;
};

/// Each score with whether it is of the class. `positives` may include some that have no score.
Curves curvesOfScores(std::vector<std::pair<float, bool>> ranked, double positives);

/// Nothing without scores, and where the class has no samples or all of them. It sorts all the
/// class's scores, and may read them from disk.
std::optional<Curves> classCurves(const Evaluation& evaluation, int64_t classId);

} // namespace moduscope
