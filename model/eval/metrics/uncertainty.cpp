#include "model/eval/metrics/uncertainty.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace moduscope {

std::pair<double, double> wilsonInterval(double fraction, int64_t count)
{
    constexpr double z = 1.959963984540054; // the normal distribution's 97.5% quantile
    const double pull = z * z / double(std::max<int64_t>(1, count));
    const double centre = (fraction + pull / 2) / (1 + pull);
    const double reach = std::sqrt(pull * (fraction * (1 - fraction) + pull / 4)) / (1 + pull);
    return {std::max(0.0, centre - reach), std::min(1.0, centre + reach)};
}

std::pair<double, double> resampledInterval(std::span<const Prediction> predictions)
{
    struct Count {
        int64_t right = 0;
        int64_t all = 0;
    };
    std::vector<Count> samples;
    for (size_t i = 0; i < predictions.size(); ++i) {
        if (i == 0 || predictions[i].sample != predictions[i - 1].sample)
            samples.emplace_back();
        samples.back().all += predictions[i].count;
        samples.back().right += predictions[i].isRight() ? predictions[i].count : 0;
    }
    constexpr size_t draws = 2000;
    std::mt19937_64 generator(0);
    std::vector<double> accuracies(draws);
    for (double& accuracy : accuracies) {
        Count sum;
        for (size_t i = 0; i < samples.size(); ++i) {
            const Count& drawn = samples[(generator() >> 32) * samples.size() >> 32];
            sum.right += drawn.right;
            sum.all += drawn.all;
        }
        accuracy = double(sum.right) / double(std::max<int64_t>(1, sum.all));
    }
    std::ranges::sort(accuracies);
    const double low = accuracies[draws / 40];
    const double high = accuracies[draws - 1 - draws / 40];
    // Where all samples score alike every draw does, which is no proof of certainty.
    return low < high ? std::pair(low, high) : wilsonInterval(low, std::ssize(samples));
}

double mcNemarTest(int64_t fixed, int64_t broken)
{
    const int64_t total = fixed + broken;
    const int64_t fewer = std::min(fixed, broken);
    double logTerm = -double(total) * std::log(2.0);
    for (int64_t k = 1; k <= fewer; ++k)
        logTerm += std::log(double(total - k + 1) / double(k));
    // The tail, from its largest term down, relative to that term.
    double tail = 0;
    double term = 1;
    for (int64_t k = fewer; k >= 0 && term > 1e-20; --k) {
        tail += term;
        term *= double(k) / double(total - k + 1);
    }
    return std::min(1.0, 2 * std::exp(logTerm) * tail);
}

double permutationTest(std::vector<int64_t> gains)
{
    constexpr size_t mostEnumerated = 16;
    constexpr uint64_t randomDraws = 19'999;
    std::erase(gains, 0);
    const int64_t observed = std::abs(std::reduce(gains.begin(), gains.end()));
    const bool isExact = gains.size() <= mostEnumerated;
    const uint64_t draws = isExact ? uint64_t{1} << gains.size() : randomDraws;
    std::mt19937_64 generator(0);
    uint64_t asExtreme = 0;
    for (uint64_t draw = 0; draw < draws; ++draw) {
        int64_t sum = 0;
        uint64_t signs = draw;
        for (size_t i = 0; i < gains.size(); ++i, signs >>= 1) {
            if (!isExact && i % 64 == 0)
                signs = generator();
            sum += (int64_t(signs & 1) * 2 - 1) * gains[i];
        }
        asExtreme += std::abs(sum) >= observed ? 1 : 0;
    }
    return isExact ? double(asExtreme) / double(draws) : double(asExtreme + 1) / double(draws + 1);
}

} // namespace moduscope
