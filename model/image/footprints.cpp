#include "model/image/footprints.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace moduscope {
namespace {

/// How far from its centre a filter is not 0.
int reachOf(Filter filter)
{
    return filter == Filter::Bilinear ? 1 : filter == Filter::Bicubic ? 2 : 3;
}

double heightOf(Filter filter, double distance)
{
    const auto sinc = [](double x) {
        return x == 0 ? 1 : std::sin(x * std::numbers::pi) / (x * std::numbers::pi);
    };
    if (distance >= reachOf(filter))
        return 0;
    if (filter == Filter::Bilinear)
        return 1 - distance;
    if (filter == Filter::Lanczos)
        return sinc(distance) * sinc(distance / 3);
    // Keys' cubic with a = -0.5.
    return distance < 1 ? (1.5 * distance - 2.5) * distance * distance + 1
                        : -0.5 * (((distance - 5) * distance + 8) * distance - 4);
}

} // namespace

Footprints::Footprints(int from, int to, Filter filter, int first, int count)
{
    const double ratio = double(from) / to;
    if (filter == Filter::Nearest || from == to) {
        // Adding up the steps, as Pillow does, decides the cases that fall on an edge.
        double centre = ratio / 2;
        for (int target = 0; target < first + count; ++target, centre += ratio) {
            if (target >= first)
                firsts.push_back(std::min(from - 1, int(centre)));
        }
        widest = 1;
        counts.assign(count, 1);
        weights.assign(count, 1 << fractionBits);
        return;
    }

    // The filter is widened by the ratio when shrinking.
    const double widening = std::max(ratio, 1.0);
    const double radius = widening * reachOf(filter);
    const auto centreOf = [&](int i) { return (first + i + 0.5) * ratio; };
    for (int i = 0; i < count; ++i) {
        firsts.push_back(std::max(0, int(std::floor(centreOf(i) - radius + 0.5))));
        counts.push_back(std::min(from, int(std::floor(centreOf(i) + radius + 0.5))) - firsts[i]);
    }
    widest = std::ranges::max(counts);
    weights.resize(size_t(count) * widest);
    std::vector<double> heights;
    for (int i = 0; i < count; ++i) {
        heights.clear();
        for (int source = firsts[i]; source < firsts[i] + counts[i]; ++source)
            heights.push_back(
                heightOf(filter, std::abs((source - centreOf(i) + 0.5) * (1 / widening))));
        const double sum = std::accumulate(heights.begin(), heights.end(), 0.0);
        std::ranges::transform(heights, &weights[size_t(i) * widest], [&](double height) {
            return int32_t(std::lround(height / sum * (1 << fractionBits)));
        });
    }
}

} // namespace moduscope
