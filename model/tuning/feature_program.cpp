#include "model/tuning/feature_program.h"

#include "model/graph/derived_program.h"
#include "model/runtime/run_support.h"
#include "model/tuning/timeline.h"

#include <ATen/TensorOperators.h>
#include <algorithm>
#include <atomic>

namespace moduscope {
namespace {

/// Turns what passes one cut into features.
class Pooler {
public:
    Pooler(const Network& network, const Timeline& timeline, const Cut& cut)
        : site(siteOf(network, cut))
        , isBefore(cut.isBefore)
        , title(cut.title())
    {
        const Listing& listing = network.program().listing();
        for (size_t i = 0; i < listing.inputs.size(); ++i) {
            if (const std::string& name = listing.inputs[i].name; name.find("mask") != name.npos)
                m_masks.push_back({i, name.find("pad") != name.npos});
        }
        for (SiteId at = isBefore ? site - 1 : timeline.ends[site]; at > 0 && m_width == 0; --at) {
            for (const std::string& name : listing.sites[at].weights) {
                const auto id = network.outline().findTensor(name);
                const Shape shape = id ? network.tensor(*id).value.shape() : Shape();
                if (shape.size() > 1 && name.ends_with("weight")) {
                    m_width = shape.front();
                    m_followsConvolution = shape.size() > 2;
                }
            }
        }
    }

    at::Tensor operator()(const std::vector<Tensor>& values,
                          const std::vector<Tensor>& inputs) const
    {
        const auto isUsable = [](const Tensor& value) {
            return value.defined() && !value.shape().empty() && value.elementCount() > 0;
        };
        const auto found = std::ranges::find_if(values, [&](const Tensor& value) {
            return isUsable(value) && value.torch().is_floating_point();
        });
        const auto first = std::ranges::find_if(inputs, isUsable);
        if (found == values.end() || first == inputs.end())
            fail(title, " gives no floating-point tensor to probe");
        const at::Tensor features = byPosition(found->torch(), first->shape().front());
        const auto mask = std::ranges::find_if(m_masks, [&](const Mask& one) {
            const Tensor& given = inputs[one.input];
            return given.defined() && given.torch().sizes() == features.sizes().slice(0, 2);
        });
        if (mask == m_masks.end())
            return features.mean(1, false, at::kFloat);
        const at::Tensor isSet =
            inputs[mask->input].torch().to(features.device()).ne(0).unsqueeze(2);
        const at::Tensor weights = mask->marksPadding ? isSet.logical_not() : isSet;
        return features.masked_fill(weights.logical_not(), 0).sum(1, false, at::kFloat)
            / weights.sum(1).clamp_min(1);
    }

    SiteId site;
    bool isBefore;
    std::string title;

private:
    struct Mask {
        size_t input = 0;
        /// As torch.nn's `key_padding_mask` does. Others mark the tokens that count.
        bool marksPadding = false;
    };

    /// As [samples, positions, features].
    at::Tensor byPosition(at::Tensor value, int64_t rows) const
    {
        if (value.is_nested())
            value = value.to_padded_tensor(0);
        if (value.dim() == 3 && value.size(1) == rows
            && (value.size(0) != rows || *m_isSequenceFirst)) {
            *m_isSequenceFirst = true;
            value = value.transpose(0, 1);
        }
        if (value.size(0) % rows != 0)
            fail(title, " gives ", shapeText(value.sizes().vec()), " for ", counted(rows, "sample"),
                 ", which has no row for each");
        if (value.dim() == 1)
            value = value.unsqueeze(1);
        // The width of the last layer tells the axis. Where it does not, images have their channels
        // first and sequences their features last.
        const bool fitsFirst = value.size(1) == m_width;
        const bool fitsLast = value.size(-1) == m_width;
        const bool isFirst = fitsFirst != fitsLast ? fitsFirst
            : fitsFirst                            ? m_followsConvolution
                                                   : value.dim() > 3;
        if (isFirst)
            value = value.movedim(1, -1);
        return value.reshape({rows, -1, value.size(-1)});
    }

    std::vector<Mask> m_masks;
    /// As in a layer without batch_first. It is remembered for a batch with as many samples as
    /// tokens, and shared by the copies in the exact and the optimised graph.
    std::shared_ptr<std::atomic<bool>> m_isSequenceFirst = std::make_shared<std::atomic<bool>>();
    int64_t m_width = 0;
    bool m_followsConvolution = false;
};

/// Pools what an observer is shown of the model's graph, which becomes the only subgraph. That
/// works wherever the sites are, even within a node.
ir::Graph observing(ir::Graph model, const std::vector<Pooler>& poolers)
{
    const auto control = [poolers](ir::Stack& stack, const ir::Run& run) {
        const std::vector<Tensor> inputs = programInputsIn(stack.front());
        ir::Stack features(poolers.size());
        const auto poolAt = [&](bool isBefore) {
            return [&, isBefore](SiteId site, const std::vector<Tensor>& values) {
                for (size_t i = 0; i < poolers.size(); ++i) {
                    if (poolers[i].site == site && poolers[i].isBefore == isBefore)
                        features[i] = poolers[i](values, inputs);
                }
            };
        };
        // The model itself is a site of which no observer is told.
        poolAt(true)(0, inputs);
        const ir::Stack outputs = run.call(0, stack.front().toTupleRef().elements().vec(),
                                           {poolAt(false), run.observer.progress, poolAt(true)});
        poolAt(false)(0, tensorsAmong(outputs));
        for (size_t i = 0; i < features.size(); ++i) {
            if (features[i].isNone())
                fail(poolers[i].title, " does not run for every batch, so it cannot be probed");
        }
        stack = std::move(features);
    };
    ir::Graph graph;
    for (size_t i = 0; i < poolers.size(); ++i)
        graph.outputs.push_back(graph.addValue());
    graph.nodes.push_back({.op = "pool features",
                           .inputs = {graph.input},
                           .outputs = graph.outputs,
                           .control = control});
    graph.nodes.back().subgraphs.push_back(std::move(model));
    return graph;
}

/// Puts nodes that pool in the place of a flat graph's marks.
ir::Graph pooling(ir::Graph graph, const std::vector<Pooler>& poolers)
{
    graph.outputs.assign(poolers.size(), -1);
    for (ir::Node& node : std::exchange(graph.nodes, {})) {
        if (!node.isMark()) {
            graph.nodes.push_back(std::move(node));
            continue;
        }
        node.inputs.push_back(graph.input);
        for (size_t i = 0; i < poolers.size(); ++i) {
            if (poolers[i].site != node.site
                || poolers[i].isBefore != (node.role == ir::Node::Role::Enter))
                continue;
            const auto pool = [pooler = poolers[i]](ir::Stack& stack) {
                const std::vector<Tensor> inputs = programInputsIn(torch::jit::pop(stack));
                stack = {pooler(tensorsAmong(stack), inputs)};
            };
            graph.outputs[i] = graph.add({"pool features", i, pool, node.inputs});
        }
    }
    if (std::ranges::count(graph.outputs, -1) > 0)
        throw ir::UnsupportedGraph("a node to probe does not run");
    return graph;
}

} // namespace

Network withFeaturesAsOutputs(const Network& network, const std::vector<Cut>& cuts)
{
    const Timeline timeline(network);
    std::vector<bool> taps(network.program().listing().sites.size());
    std::vector<Pooler> poolers;
    for (const Cut& cut : cuts)
        taps[poolers.emplace_back(network, timeline, cut).site] = true;
    return withGraph(network, [network, taps, poolers](const GraphRequest& request) {
        ir::Graph model = network.program().lower(network, {request.run, taps, request.isFlat});
        ir::Graph graph = (request.isFlat ? pooling : observing)(std::move(model), poolers);
        graph.outputNames.assign(poolers.size(), {});
        return graph;
    });
}

} // namespace moduscope
