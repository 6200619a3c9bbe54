#include "model/diagnosis/embedding.h"

#include "model/inspect/classifier.h"
#include "model/runtime/fallback.h"
#include "model/tuning/features.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/arange.h>

#include <algorithm>

namespace moduscope {

std::optional<size_t> Embedding::rowOf(int64_t sample) const
{
    const auto found = std::ranges::lower_bound(samples, sample);
    return found != samples.end() && *found == sample
        ? std::optional<size_t>(found - samples.begin())
        : std::nullopt;
}

Cut cutToEmbed(const Network& network, const std::string& path)
{
    const std::optional<size_t> index = path.empty() ? findClassifier(network) : std::nullopt;
    if (!index || network.outline().nodes()[*index].module->sites.empty())
        return {path};
    return {network.outline().nodes()[*index].path, /*isBefore=*/true};
}

Embedding embed(const Network& network, const Dataset& data, const Cut& cut,
                const EvaluationOptions& pass, const Progress& progress)
{
    network.requireRunnable();
    const Features read = inContext(data.path().string(), [&] {
        data.requireNoQuestion();
        return readFeatures(network, data, {cut}, pass, progress);
    });
    Embedding result{.cut = cut, .warnings = read.warnings};
    for (int64_t sample = 0; sample < data.size(); ++sample) {
        if (read.isRead[sample])
            result.samples.push_back(sample);
    }
    result.features = Tensor(
        read.byCut.at(0).torch().index_select(0, Tensor::fromIntegers(result.samples).torch()));
    progress.announce("Finding the neighbours");
    runWithFallback(network, {read.device}, result.warnings, [&](const RunOptions& run) {
        result.device = run.device;
        result.neighbours = findNeighbours(result.features, {}, run.device, progress);
    });
    return result;
}

std::optional<Separation> separationIn(const Embedding& embedding,
                                       const std::vector<int64_t>& labels)
{
    std::unordered_map<int64_t, double> sizes;
    double labelled = 0;
    for (const int64_t label : labels) {
        ++sizes[label];
        labelled += label >= 0 ? 1 : 0;
    }
    double count = 0;
    Separation result;
    for (size_t row = 0; row < embedding.neighbours.rowCount(); ++row) {
        const auto near = embedding.neighbours.of(row);
        const auto nearest = std::ranges::find_if(
            near, [&](const Neighbours::One& one) { return labels[one.row] >= 0; });
        // The only sample of a class cannot lie near another.
        const double others = sizes[labels[row]] - 1;
        if (labels[row] < 0 || others == 0 || nearest == near.end())
            continue;
        ++count;
        result.agreement += labels[nearest->row] == labels[row] ? 1 : 0;
        result.chance += others / (labelled - 1);
    }
    if (count == 0)
        return std::nullopt;
    result.agreement /= count;
    result.chance /= count;
    return result;
}

std::vector<int64_t> clustersIn(const Embedding& embedding, const Progress& progress)
{
    constexpr int rounds = 20;
    const at::Tensor& features = embedding.features.torch();
    const int64_t count = std::clamp<int64_t>(features.size(0) / 30, 2, 40);
    at::Tensor centres =
        features.index_select(0, at::arange(count, at::kLong).mul(features.size(0) / count));
    at::Tensor nearest;
    for (int round = 0; round < rounds; ++round) {
        progress.throwIfCancelled();
        nearest = at::addmm(centres.square().sum(1), features, centres.t(), 1, -2).argmin(1);
        const at::Tensor sizes = nearest.bincount({}, count).unsqueeze(1);
        centres = centres.new_zeros(centres.sizes())
                      .index_add_(0, nearest, features)
                      .div_(sizes)
                      .where(sizes.gt(0), centres);
    }
    return {nearest.const_data_ptr<int64_t>(), nearest.const_data_ptr<int64_t>() + nearest.numel()};
}

} // namespace moduscope
