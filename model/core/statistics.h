#pragma once

#include "model/base/progress.h"
#include "model/core/tensor.h"

#include <optional>

namespace moduscope {

struct Statistics {
    struct Moments {
        double min = 0;
        double max = 0;
        double mean = 0;
        /// With Bessel's correction, as `Tensor.std()`; 0 for a single value.
        double deviation = 0;
    };

    /// Over the finite values; absent when there are none.
    std::optional<Moments> finite;
    int64_t zeros = 0;
    int64_t nans = 0;
    int64_t infinities = 0;

    /// "min -1.5, max 2, mean 0.1, std 0.7, 3 zeros".
    std::string text() const;
};

Statistics statisticsOf(const Tensor& tensor, const Progress& progress = {});

} // namespace moduscope
