#include "model/core/statistics.h"

#include "model/base/text.h"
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

Statistics statisticsOf(const Tensor& tensor, const Progress& progress)
{
    Statistics result;
    Statistics::Moments moments{.min = HUGE_VAL, .max = -HUGE_VAL};
    double count = 0;
    double squaredDeviations = 0;
    forEachPiece(tensor.torch(), progress, [&](std::span<const double> piece) {
        double finite = 0;
        double sum = 0;
        for (const double value : piece) {
            if (!std::isfinite(value)) {
                ++(std::isnan(value) ? result.nans : result.infinities);
                continue;
            }
            result.zeros += value == 0 ? 1 : 0;
            moments.min = std::min(moments.min, value);
            moments.max = std::max(moments.max, value);
            sum += value;
            ++finite;
        }
        if (finite == 0)
            return;
        // Each piece is centred on its own mean, and merged by Chan's formula.
        const double mean = sum / finite;
        double squares = 0;
        for (const double value : piece)
            squares += std::isfinite(value) ? (value - mean) * (value - mean) : 0;
        const double shift = mean - moments.mean;
        squaredDeviations += squares + shift * count * shift * finite / (count + finite);
        count += finite;
        moments.mean += shift * (finite / count);
    });
    if (count > 0) {
        moments.deviation = count > 1 ? std::sqrt(squaredDeviations / (count - 1)) : 0;
        result.finite = moments;
    }
    return result;
}

} // namespace moduscope
