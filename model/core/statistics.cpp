#include "model/core/statistics.h"

#include "model/core/text.h"
#include "model/core/torch_types.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <span>

namespace moduscope {

std::string Statistics::text() const
{
    Strings parts;
    if (finite) {
        parts.push_back(concat(std::setprecision(4), "min ", finite->min, ", max ", finite->max,
                               ", mean ", finite->mean, ", std ", finite->deviation));
    }
    if (zeros > 0)
        parts.push_back(counted(zeros, "zero"));
    if (nans > 0)
        parts.push_back(counted(nans, "NaN"));
    if (infinities > 0)
        parts.push_back(counted(infinities, "infinity", "infinities"));
    return parts.empty() ? "no values" : join(parts);
}

Statistics statisticsOf(const Tensor& tensor)
{
    // Widening piece by piece keeps a large embedding from being copied whole as doubles.
    constexpr int64_t pieceSize = int64_t{1} << 16;
    const at::Tensor values = realValues(tensor.torch()).flatten();

    Statistics result;
    Statistics::Moments moments{.min = HUGE_VAL, .max = -HUGE_VAL};
    double count = 0;
    double squaredDeviations = 0;
    for (int64_t first = 0; first < values.numel(); first += pieceSize) {
        const at::Tensor piece = values.slice(0, first, first + pieceSize).to(at::kDouble);
        for (const double value : std::span(piece.const_data_ptr<double>(), piece.numel())) {
            if (!std::isfinite(value)) {
                ++(std::isnan(value) ? result.nans : result.infinities);
                continue;
            }
            result.zeros += value == 0 ? 1 : 0;
            moments.min = std::min(moments.min, value);
            moments.max = std::max(moments.max, value);
            const double offset = value - moments.mean; // Welford's update
            moments.mean += offset / ++count;
            squaredDeviations += offset * (value - moments.mean);
        }
    }
    if (count > 0) {
        moments.deviation = count > 1 ? std::sqrt(squaredDeviations / (count - 1)) : 0;
        result.finite = moments;
    }
    return result;
}

} // namespace moduscope
