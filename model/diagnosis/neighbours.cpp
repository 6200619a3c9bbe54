#include "model/diagnosis/neighbours.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/addmm.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace moduscope {
namespace {

/// In how many dimensions the samples spread around each other: the median of Levina and Bickel's
/// estimate. It leaves out the nearest few, which may be copies. 0 if it cannot be told.
double spreadDimensions(const Neighbours& neighbours)
{
    constexpr int64_t skipped = 3;
    double expected = 0;
    for (int64_t rank = skipped + 1; rank < neighbours.count; ++rank)
        expected += 1 / double(rank);
    std::vector<double> estimates;
    for (size_t row = 0; row < neighbours.rowCount() && expected > 0; ++row) {
        const auto near = neighbours.of(row);
        if (near[skipped].distance > 0 && near.back().distance > near[skipped].distance)
            estimates.push_back(expected / std::log(near.back().distance / near[skipped].distance));
    }
    std::ranges::sort(estimates);
    return estimates.empty() ? 0 : estimates[estimates.size() / 2];
}

} // namespace

Neighbours findNeighbours(const Tensor& features, const Tensor& among, const Device& device,
                          const Progress& progress)
{
    constexpr int64_t wanted = 15;
    constexpr int64_t distancesAtOnce = int64_t{1} << 23;
    // Around their mean, squared lengths lose the fewest digits to each other.
    at::Tensor known = (among.defined() ? among : features).torch().to(at::Device(device.name));
    const at::Tensor centre = known.mean(0);
    known = known.sub(centre);
    const at::Tensor asked =
        among.defined() ? features.torch().to(known.device()).sub(centre) : known;
    const at::Tensor lengths = known.square().sum(1);
    Neighbours result{std::min(wanted, known.size(0) - (among.defined() ? 0 : 1))};
    const int64_t step = std::clamp<int64_t>(distancesAtOnce / known.size(0), 64, 512);
    for (int64_t first = 0; first < asked.size(0) && result.count > 0; first += step) {
        progress.advance(first, asked.size(0));
        const at::Tensor block = asked.slice(0, first, first + step);
        const at::Tensor ranks = at::addmm(lengths, block, known.t(), 1, -2);
        if (!among.defined())
            ranks.diagonal(first).fill_(INFINITY);
        const at::Tensor nearest = std::get<1>(ranks.topk(result.count, 1, /*largest=*/false));
        const at::Tensor gaps = known.index_select(0, nearest.flatten())
                                    .view({block.size(0), result.count, -1})
                                    .sub_(block.unsqueeze(1));
        const auto [sorted, order] = gaps.norm(2, 2).sort(/*stable=*/true, 1, false);
        const at::Tensor rows = nearest.gather(1, order).cpu();
        const std::vector<float> distances = Tensor(sorted.cpu()).toFloats();
        for (size_t i = 0; i < distances.size(); ++i)
            result.all.push_back({rows.const_data_ptr<int64_t>()[i], distances[i]});
    }
    return result;
}

std::vector<Duplicate> findDuplicates(const Neighbours& neighbours, bool isOneSet)
{
    // In d dimensions, a neighbour lies within a share s of the farthest one's distance with a
    // chance of s^d. The share is set so that this happens to about one pair.
    const double dimensions = spreadDimensions(neighbours);
    const double share = dimensions == 0
        ? 0
        : std::min(0.4, std::pow(1 / double(neighbours.all.size()), 1 / dimensions));
    std::map<std::pair<int64_t, int64_t>, float> pairs;
    for (int64_t row = 0; row < int64_t(neighbours.rowCount()); ++row) {
        for (const auto& [other, distance] : neighbours.of(row)) {
            if (distance <= std::max(share, 1e-3) * neighbours.of(row).back().distance)
                pairs[isOneSet && other < row ? std::pair(other, row) : std::pair(row, other)] =
                    distance;
        }
    }
    std::vector<Duplicate> duplicates;
    duplicates.reserve(pairs.size());
    for (const auto& [pair, distance] : pairs)
        duplicates.push_back({pair.first, {pair.second, distance}});
    std::ranges::stable_sort(duplicates, {},
                             [](const Duplicate& one) { return one.twin.distance; });
    return duplicates;
}

} // namespace moduscope
