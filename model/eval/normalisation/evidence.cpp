#include "model/eval/normalisation/evidence.h"

#include "model/data/split.h"
#include "model/eval/engine/feed.h"
#include "model/eval/scores.h"
#include "model/graph/program.h"
#include "model/image/pixels.h"
#include "model/runtime/batch_rows.h"
#include "model/runtime/executor.h"
#include "model/runtime/inputs.h"
#include "model/runtime/passes/registry.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/zeros.h>

namespace moduscope {
namespace {

/// Each image under each normalisation is one sample.
class Variants : public Dataset {
public:
    struct Item {
        size_t image = 0;
        const Preprocessing* steps = nullptr;
        Responses* responses = nullptr;
    };

    explicit Variants(const ImageSelection& selection)
        : m_selection(selection)
    {
    }

    Kind kind() const override { return Kind::Images; }
    int64_t size() const override { return std::ssize(items); }
    std::string sourceOf(int64_t sample) const override
    {
        return m_selection.set.sourceOf(m_selection.samples[items[sample].image]);
    }

    Batch read(int64_t first, int64_t /*count*/) const override
    {
        const Item& item = items[first];
        const Tensor input = normalised({&m_selection.images[item.image], 1}, *item.steps);
        return {{{"images", m_selection.set.shaped(input)}}, {first}};
    }

    Batch readSamples(std::span<const int64_t> samples) const override
    {
        const Image& first = m_selection.images[items[samples.front()].image];
        return Dataset::readSamples(
            {samples.begin(), std::ranges::find_if(samples, [&](int64_t sample) {
                 const Image& image = m_selection.images[items[sample].image];
                 return image.width != first.width || image.height != first.height;
             })});
    }

    std::vector<Item> items;

private:
    const ImageSelection& m_selection;
};

std::vector<int64_t> integersOf(const at::Tensor& tensor)
{
    const at::Tensor values = tensor.contiguous();
    return {values.const_data_ptr<int64_t>(), values.const_data_ptr<int64_t>() + values.numel()};
}

} // namespace

ImageSelection::ImageSelection(const ImageSet& all, Preprocessing sizing, int64_t most,
                               const Progress& progress)
    : set(all)
    , steps(std::move(sizing))
{
    constexpr size_t piece = 16;
    constexpr size_t mostBytes = size_t{512} << 20;
    const std::vector<int64_t> chosen = spreadOver(all, most);
    std::map<int64_t, Image> decoded;
    size_t bytes = 0;
    for (size_t first = 0; first < chosen.size() && bytes < mostBytes; first += piece) {
        progress.throwIfCancelled();
        Strings problems;
        std::vector<Image> some = all.fittedImages(
            std::span(chosen).subspan(first, std::min(piece, chosen.size() - first)), steps,
            problems);
        for (size_t i = 0; i < some.size(); ++i) {
            if (some[i].pixels.empty())
                continue;
            bytes += some[i].pixels.size();
            samples.push_back(chosen[first + i]);
            decoded.emplace(samples.back(), std::move(some[i]));
        }
    }
    shuffle(samples, 0);
    for (const int64_t sample : samples)
        images.push_back(std::move(decoded.at(sample)));
}

void gatherResponses(const Network& network, const ImageSelection& selection, int64_t count,
                     const std::vector<std::pair<const Preprocessing*, Responses*>>& steps,
                     const Progress& progress)
{
    constexpr int64_t mostPositions = 256;
    const ImageSet& set = selection.set;
    Variants variants(selection);
    for (const auto& [own, responses] : steps) {
        for (int64_t image = responses->size(); image < count; ++image)
            variants.items.push_back({size_t(image), own, responses});
    }
    std::vector<Tensor> masks;
    for (int64_t image = 0; (set.batchesHaveLabels() || set.hasTags()) && image < count; ++image)
        masks.push_back(set.hasTags() ? labelsOf({.samples = {selection.samples[image]}}, set)
                                      : set.masksOf({&selection.samples[image], 1}));

    ScoreFinder finder(network, set);
    const auto consume = [&](const Batch& batch, const NamedTensors& outputs) {
        std::vector<at::Tensor> labels;
        for (const int64_t item : batch.samples) {
            const size_t image = variants.items[item].image;
            const int64_t label =
                set.labels().empty() ? ignoredLabel : set.labels()[selection.samples[image]];
            labels.push_back(
                (masks.empty() ? Tensor::fromIntegers({label}) : masks[image]).torch());
        }
        const Scored scored = finder.find(outputs, Tensor(at::cat(labels)));
        const int64_t stride = set.hasTags() ? 1 : (scored.labels.shape()[1] / mostPositions) | 1;
        for (int64_t row = 0; row < std::ssize(batch.samples); ++row) {
            const Tensor scores(scored.scores.torch()[row].slice(0, 0, std::nullopt, stride));
            Responses& responses = *variants.items[batch.samples[row]].responses;
            responses.likelihoods.emplace_back(
                logLikelihoods(scores, scored.kind).torch().clone(at::MemoryFormat::Contiguous));
            responses.labels.push_back(
                integersOf(scored.labels.torch()[row].slice(0, 0, std::nullopt, stride)));
            responses.predictions.push_back(integersOf(scores.torch().argmax(1)));
        }
        progress.advance(batch.samples.back() + 1, variants.size());
    };
    Feed::Outcome outcome;
    Feed::run(network, variants, {}, progress.stop, consume, outcome);
}

std::optional<size_t> firstNormalisationLayer(const Network& network)
{
    const auto& nodes = network.outline().nodes();
    std::optional<size_t> first;
    for (size_t node = 1; node < nodes.size(); ++node) {
        const std::vector<SiteId>& sites = nodes[node].module->sites;
        const bool hasStatistics =
            network.outline().findTensor(joinPath(nodes[node].path, "running_var"))
            && network.outline().findTensor(joinPath(nodes[node].path, "running_mean"));
        if (hasStatistics && !sites.empty()
            && (!first || sites.front() < nodes[*first].module->sites.front()))
            first = node;
    }
    const bool isUntrained = first
        && network.tensor(joinPath(nodes[*first].path, "running_var"))
               .value.torch()
               .eq(1)
               .all()
               .item<bool>();
    return isUntrained ? std::nullopt : first;
}

double distanceFromStatistics(const Network& network, size_t layer, const ImageSelection& selection,
                              const Preprocessing& steps, const Progress& progress)
{
    const Outline::Node& node = network.outline().nodes()[layer];
    const auto stored = [&](const char* name) {
        return network.tensor(joinPath(node.path, name)).value.torch().to(at::kDouble);
    };
    std::vector<bool> taps(network.program().listing().sites.size());
    taps[node.module->sites.front()] = true;
    const ir::Executor executor(ir::compile(network, {}, ir::Use::Exact, taps), {});

    // The mean and the mean square of each channel, summed over the images.
    const at::Tensor sums = at::zeros({2, stored("running_mean").numel()}, at::kDouble);
    int64_t seen = 0;
    const Observer observer{
        .progress = {progress.stop}, .onInput = [&](SiteId, const std::vector<Tensor>& inputs) {
            const at::Tensor values =
                inputs.at(0).torch()[0].reshape({sums.size(1), -1}).to(at::kFloat);
            sums[0].add_(values.mean(1));
            sums[1].add_(values.square().mean(1));
            ++seen;
            throw Cancelled(); // the rest of the model is of no use here
        }};
    const RowLimits limits(network);
    for (const Image& image : selection.images) {
        Strings ignored;
        const NamedTensors input = {
            {"images", selection.set.shaped(normalised({&image, 1}, steps))}};
        const int64_t before = seen;
        try {
            executor.run(bindInputs(network,
                                    rowsOf(input, 1, 0,
                                           std::max({int64_t{1}, limits.recorded, limits.least})),
                                    ignored),
                         observer);
        } catch (const std::exception&) {
            // TorchScript passes an exception on as one of its own.
            if (seen == before)
                throw;
        }
        progress.throwIfCancelled();
    }
    constexpr double tiny = 1e-12;
    const at::Tensor mean = sums[0].div(std::ssize(selection.images));
    const at::Tensor variance =
        sums[1].div(std::ssize(selection.images)).sub(mean.square()).clamp_min(tiny);
    const at::Tensor expected = stored("running_var").clamp_min(tiny);
    return variance.div(expected).log().abs().median().item<double>()
        + mean.sub(stored("running_mean")).abs().div(expected.sqrt()).median().item<double>();
}

} // namespace moduscope
