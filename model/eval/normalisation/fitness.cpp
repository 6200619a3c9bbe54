#include "model/eval/normalisation/fitness.h"

#include "model/eval/evaluation.h"

#include <cmath>
#include <iomanip>
#include <numeric>

namespace moduscope {
namespace {

ConfusionMatrix matrixOf(const Responses& responses, const Reordering& order)
{
    std::vector<Prediction> all;
    for (int64_t image = 0; image < responses.size(); ++image) {
        for (size_t i = 0; i < responses.labels[image].size(); ++i) {
            if (const int64_t label = responses.labels[image][i]; label != ignoredLabel)
                all.push_back({image, order.contains(label) ? order.at(label) : label,
                               responses.predictions[image][i]});
        }
    }
    return countPredictions(all, {});
}

} // namespace

double meanOf(const std::vector<double>& values)
{
    return std::reduce(values.begin(), values.end()) / double(std::max<size_t>(1, values.size()));
}

double lead(const std::vector<double>& first, const std::vector<double>& second)
{
    std::vector<double> gaps(std::min(first.size(), second.size()));
    for (size_t i = 0; i < gaps.size(); ++i)
        gaps[i] = first[i] - second[i];
    const double mean = meanOf(gaps);
    double squares = 0;
    for (const double gap : gaps)
        squares += (gap - mean) * (gap - mean);
    const auto count = double(gaps.size());
    return count < 2 ? 0 : mean / std::sqrt(squares / (count - 1) / count + 1e-12);
}

void Fitness::score(const Reordering& order)
{
    losses.clear();
    hits.clear();
    for (int64_t image = 0; image < responses.size(); ++image) {
        constexpr float worstLoss = 100;
        const std::vector<float> likelihoods = responses.likelihoods[image].toFloats();
        const int64_t classes = responses.likelihoods[image].shape().back();
        std::vector<double> ownLosses;
        std::vector<double> ownHits;
        for (size_t i = 0; i < responses.labels[image].size(); ++i) {
            const int64_t given = responses.labels[image][i];
            const int64_t label = order.contains(given) ? order.at(given) : given;
            if (label < 0 || label >= classes)
                continue;
            ownLosses.push_back(std::fmin(worstLoss, -likelihoods[i * classes + label]));
            ownHits.push_back(responses.predictions[image][i] == label ? 1 : 0);
        }
        if (!ownLosses.empty()) {
            losses.push_back(meanOf(ownLosses));
            hits.push_back(meanOf(ownHits));
        }
    }
    const ConfusionMatrix matrix = matrixOf(responses, order);
    const std::vector<int64_t> predicted = matrix.columnSums();
    double chance = 0;
    for (size_t row = 0; row < matrix.size(); ++row)
        chance += double(matrix.rowSum(row)) * double(predicted[row])
            / std::pow(double(matrix.total()), 2);
    const auto count = double(hits.size());
    beatsChance = surprise(matrix.accuracy() * count, count, chance) > 4;
}

std::string Fitness::result() const
{
    return concat(std::fixed, std::setprecision(2), meanOf(losses), " (", std::setprecision(1),
                  100 * meanOf(hits), "% right)");
}

Reordering likeliestOrder(const ImageSet& set, const std::vector<const Fitness*>& all)
{
    const ClassOrderBasis& basis = set.classOrder();
    const int64_t classes = all.front()->responses.likelihoods.front().shape().back();
    if (set.hasTags() || (!basis.isGuessed && (basis.classes == 0 || basis.classes == classes)))
        return {};
    Reordering best;
    double highest = 0;
    for (const Fitness* one : all) {
        const Reordering order = betterOrder(matrixOf(one->responses, {}));
        if (const double accuracy = matrixOf(one->responses, order).accuracy();
            accuracy > highest) {
            highest = accuracy;
            best = order;
        }
    }
    return best;
}

bool hasLoss(const ImageSet& set, const Network& network)
{
    return set.hasLabels() && set.obstacle().empty() && !network.origin().isHeadUntrained;
}

} // namespace moduscope
