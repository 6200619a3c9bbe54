#include "model/eval/metrics/calibration.h"

#include <algorithm>
#include <cmath>

namespace moduscope {

void Calibration::add(double confidence, bool isRight)
{
    if (std::isnan(confidence))
        return;
    // A bin includes its upper edge. The edges are products, as NumPy's linspace makes them.
    const double width = 1.0 / double(bins.size());
    size_t index = 0;
    while (index + 1 < bins.size() && confidence > double(index + 1) * width)
        ++index;
    Bin& bin = bins[index];
    ++bin.count;
    bin.hits += isRight ? 1 : 0;
    bin.confidenceSum += confidence;
}

bool Calibration::isEmpty() const
{
    return std::ranges::all_of(bins, [](const Bin& bin) { return bin.count == 0; });
}

double Calibration::error() const
{
    double gaps = 0;
    int64_t count = 0;
    for (const Bin& bin : bins) {
        gaps += std::abs(double(bin.hits) - bin.confidenceSum);
        count += bin.count;
    }
    return gaps / double(std::max<int64_t>(1, count));
}

} // namespace moduscope
