#pragma once

#include <array>
#include <cstdint>

namespace moduscope {

/// How often the model is right at each tenth of confidence, binned as by scikit-learn's
/// `calibration_curve`.
struct Calibration {
    struct Bin {
        int64_t count = 0;
        int64_t hits = 0;
        double confidenceSum = 0;

        /// Only of a bin that is not empty.
        double accuracy() const { return double(hits) / double(count); }
        double confidence() const { return confidenceSum / double(count); }
    };

    std::array<Bin, 10> bins;

    /// A confidence that is NaN is left out.
    void add(double confidence, bool isRight);
    bool isEmpty() const;
    /// The expected calibration error: the gaps between accuracy and confidence, weighted by count.
    double error() const;
};

} // namespace moduscope
