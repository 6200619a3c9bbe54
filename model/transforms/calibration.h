#pragma once

#include "model/base/progress.h"
#include "model/core/network.h"

namespace moduscope {

/// The 256 values that an activation is rounded to: `(byte - zero) * step`.
struct ByteGrid {
    double step = 1;
    int64_t zero = 0;
};

struct CalibrationRequest {
    /// An operator's tensor, by its place among those that are no weights.
    using Operand = std::pair<SiteId, size_t>;

    std::filesystem::path data;
    /// See readingOf(). If empty, the data is read as without options.
    std::string reading;
    int64_t samples = 0;
    /// The operands of each entry share a grid.
    std::vector<std::vector<Operand>> groups;
};

struct Calibrated {
    /// For each group. Nothing for one that did not run, or held no floating-point numbers.
    std::vector<std::optional<ByteGrid>> grids;
    /// Likewise: the mean of each channel that a layer reads. Undefined if it has not run.
    std::vector<Tensor> means;
    int64_t samples = 0;
    Strings warnings;
};

/// Runs the samples, and finds the grids that round their activations with the least squared error.
/// It opens data, and so is defined in model/compression/calibration.cpp.
Calibrated calibrate(const Network& network, const CalibrationRequest& request,
                     const Progress& progress);

} // namespace moduscope
