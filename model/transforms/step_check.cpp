#include "model/transforms/step_check.h"

#include "model/core/torch_types.h"
#include "model/graph/program.h"
#include "model/graph/traits.h"
#include "model/runtime/inputs.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/randn.h>

namespace moduscope {
namespace {

/// Smallest first, for the operator that reads the first weight.
std::vector<Shape> usualShapes(const std::string& op, const Shape& weight)
{
    std::vector<Shape> shapes;
    if (hasTrait(op, Trait::Embedding))
        return {{2, 8}};
    if (weight.size() == 2)
        return {{2, weight[1]}, {2, 7, weight[1]}};
    for (const int64_t side : {32, 28, 64, 224, 256, 299, 384}) {
        Shape& shape = shapes.emplace_back(weight.size(), side);
        shape[0] = 2;
        shape[1] = weight[hasTrait(op, Trait::TransposedConvolution) ? 0 : 1];
        if (weight.size() > 4 && side == 64)
            break;
    }
    return shapes;
}

} // namespace

std::vector<NamedTensors> candidateInputs(const Network& network)
{
    if (std::optional<ExampleInput> example = exampleInput(network))
        return {std::move(example->tensors)};

    const Listing& listing = network.program().listing();
    const auto weightOf = [&](const Site& site) {
        const auto id = site.weights.empty() ? std::nullopt
                                             : network.outline().findTensor(site.weights.front());
        const bool isLayer = hasTrait(site.op, Trait::Linear)
            || hasTrait(site.op, Trait::Convolution) || hasTrait(site.op, Trait::Embedding);
        return id && isLayer ? network.tensor(*id).value.shape() : Shape();
    };
    const auto first = std::ranges::find_if(
        listing.sites, [&](const Site& site) { return weightOf(site).size() > 1; });
    if (first == listing.sites.end())
        return {};

    const at::Generator generator = at::detail::createCPUGenerator(0);
    std::vector<NamedTensors> candidates;
    for (const Shape& shape : usualShapes(first->op, weightOf(*first))) {
        NamedTensors& inputs = candidates.emplace_back();
        for (const InputSpec& spec : listing.inputs) {
            if (!spec.optional)
                inputs.push_back(
                    {spec.name,
                     Tensor(hasTrait(first->op, Trait::Embedding) ? at::ones(shape, at::kLong)
                                                                  : at::randn(shape, generator))});
        }
    }
    return candidates;
}

StepCheck::StepCheck(const Network& network, Progress progress, bool costs)
    : m_progress(std::move(progress))
{
    if (!network.isRunnable())
        return;
    for (NamedTensors& inputs : candidateInputs(network)) {
        try {
            m_capture = capture(network, inputs, {.allShapes = true, .costs = costs}, m_progress);
        } catch (const Error&) {
            continue;
        }
        m_inputs = std::move(inputs);
        return;
    }
}

bool StepCheck::ranOrWarns(Edit& edit, std::string_view what) const
{
    if (!ran() && edit.network.hasProgram())
        edit.warnings.push_back(concat(
            "There is no input on which the file is known to run, so it was not checked that ",
            what, '.'));
    return ran();
}

Capture StepCheck::after(const Network& network) const
{
    return inContext("the model would no longer run",
                     [&] { return capture(network, m_inputs, {.allShapes = true}, m_progress); });
}

} // namespace moduscope
