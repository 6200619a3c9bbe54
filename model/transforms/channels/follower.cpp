#include "model/transforms/channels/follower.h"

#include "model/graph/arguments.h"
#include "model/graph/program.h"
#include "model/graph/traits.h"

namespace moduscope {
namespace {

std::vector<at::Tensor> definedAmong(c10::ArrayRef<c10::IValue> values)
{
    std::vector<at::Tensor> tensors;
    for (const Tensor& tensor : tensorsAmong(values)) {
        if (tensor.defined() && tensor.torch().defined())
            tensors.push_back(tensor.torch());
    }
    return tensors;
}

} // namespace

ChannelFollower::ChannelFollower(const Network& network, const ir::Graph& graph, Coupling& coupling)
    : m_listing(network.program().listing())
    , m_graph(graph)
    , m_wiring(graph)
    , m_coupling(coupling)
{
    for (const Outline::TensorName& name : network.outline().tensorNames())
        m_weights[network.tensor(name.tensor).value.torch().unsafeGetTensorImpl()] = name.tensor;
}

size_t ChannelFollower::axisAt(size_t place) const
{
    return c10::maybe_wrap_dim(m_arguments->at(place).toInt(), m_results.front().dim());
}

std::string ChannelFollower::place() const
{
    return concat(plainName(m_node->op), " in ", describePath(m_node->path));
}

ChannelFollower::Axes ChannelFollower::axesOf(const at::Tensor& tensor)
{
    const c10::TensorImpl* key = tensor.unsafeGetTensorImpl();
    if (const auto weight = m_weights.find(key);
        weight != m_weights.end() && !m_known.contains(key)) {
        Axes axes(tensor.dim());
        for (int64_t axis = 0; axis < tensor.dim(); ++axis) {
            if (tensor.size(axis) < 2)
                continue;
            axes[axis] = m_coupling.add(tensor.size(axis), int(m_coupling.axes.size()));
            m_coupling.axes.push_back({weight->second, axis, axes[axis]});
        }
        m_known.emplace(key, Known{decltype(Known::tensor)(tensor.getIntrusivePtr()), axes, true});
    }
    const auto known = m_known.find(key);
    return known != m_known.end() && std::ssize(known->second.axes) == tensor.dim()
        ? known->second.axes
        : Axes(tensor.dim());
}

bool ChannelFollower::isWeight(const at::Tensor& tensor) const
{
    const auto known = m_known.find(tensor.unsafeGetTensorImpl());
    return known != m_known.end() ? known->second.isWeight
                                  : m_weights.contains(tensor.unsafeGetTensorImpl());
}

void ChannelFollower::pin(const Channels& channels, std::string_view verb)
{
    if (!channels.empty())
        m_coupling.pin(channels, concat(verb, ' ', place()));
}

void ChannelFollower::pinAll(const at::Tensor& tensor, const std::string& reason)
{
    for (const Channels& channels : axesOf(tensor))
        m_coupling.pin(channels, reason);
}

Channels ChannelFollower::meet(const Channels& first, const Channels& second)
{
    if (first.size() != second.size()) {
        for (const Channels* channels : {&first, &second})
            pin(*channels, "meets a size that cannot change, at");
        return {};
    }
    for (size_t index = 0; index < first.size(); ++index)
        m_coupling.join(first[index], second[index]);
    return first;
}

ChannelFollower::Axes ChannelFollower::broadcast(const std::vector<at::Tensor>& tensors,
                                                 at::IntArrayRef shape, size_t skipped)
{
    Axes result(shape.size());
    std::vector<bool> isSeen(shape.size());
    for (const at::Tensor& tensor : tensors) {
        const Axes axes = axesOf(tensor);
        for (size_t back = skipped + 1; back <= std::min(axes.size(), shape.size()); ++back) {
            const size_t own = axes.size() - back;
            const size_t axis = shape.size() - back;
            if (tensor.size(int64_t(own)) == 1)
                continue;
            result[axis] = isSeen[axis] ? meet(result[axis], axes[own]) : axes[own];
            isSeen[axis] = true;
        }
    }
    return result;
}

void ChannelFollower::joinStretches(const Channels& channels, int64_t length)
{
    for (size_t index = 0; index < channels.size(); ++index)
        m_coupling.join(channels[index - index % length], channels[index]);
}

void ChannelFollower::mark(const Channels& channels, Role role)
{
    for (const Channel channel : channels) {
        // A tied embedding is read as well, and still has outputs.
        if (auto* axis = m_coupling.axisOf(channel); axis != nullptr && axis->role != Role::Outputs)
            axis->role = role;
    }
}

void ChannelFollower::bake(Rewrite::Size size, const Channels& channels, int64_t divisor,
                           bool isInferred)
{
    if (channels.empty())
        return;
    // The operators that steps have added have no site of their own.
    if (m_listing.sites[m_node->site].isCall() || m_listing.replacements.contains(m_node->site))
        pin(channels, "has its size baked into");
    else
        m_coupling.sizes.push_back({m_node->site, std::move(size), channels, divisor, isInferred});
}

std::optional<std::vector<ChannelFollower::Axes>> ChannelFollower::applyRule()
{
    const auto forAll = [&](const std::optional<Axes>& axes) {
        return axes ? std::optional(std::vector(m_results.size(), *axes)) : std::nullopt;
    };
    switch (channelRuleOf(m_node->op)) {
    case ChannelRule::Pointwise:
        return forAll(broadcast(m_inputs, m_results.front().sizes()));
    case ChannelRule::Passes:
        return forAll(axesOf(m_inputs.front()));
    case ChannelRule::Permutes:
        return forAll(permute());
    case ChannelRule::Reshapes:
        return m_inputs.front().numel() == m_results.front().numel() && m_inputs.front().numel() > 0
            ? forAll(reshape())
            : std::nullopt;
    case ChannelRule::Expands:
        return forAll(expand());
    case ChannelRule::Convolves:
        return forAll(convolve());
    case ChannelRule::Linear:
        return tensorAt(1).dim() == 2 ? forAll(linear()) : std::nullopt;
    case ChannelRule::Multiplies:
        return m_inputs.back().dim() > 1 && m_inputs.end()[-2].dim() > 1 ? forAll(multiply())
                                                                         : std::nullopt;
    case ChannelRule::PerChannel:
        return m_inputs.front().dim() > 1 ? forAll(perChannel()) : std::nullopt;
    case ChannelRule::GroupNorm:
        return forAll(groupNorm());
    case ChannelRule::LayerNorm:
        return forAll(layerNorm());
    case ChannelRule::Spatial:
        return forAll(spatial());
    case ChannelRule::Pads:
        return forAll(pad());
    case ChannelRule::AlongAxes:
        return forAll(along(1));
    case ChannelRule::AlongLaterAxes:
        return forAll(along(2));
    case ChannelRule::Joins:
        return forAll(concatenate());
    case ChannelRule::Stacks:
        return forAll(stack());
    case ChannelRule::Slices:
        return forAll(slice());
    case ChannelRule::Splits:
        return split();
    case ChannelRule::LooksUp:
        return forAll(lookUp());
    case ChannelRule::Attends:
        return forAll(attend());
    case ChannelRule::Unknown:
        break;
    }
    return std::nullopt;
}

void ChannelFollower::follow(const ir::Node& node, const ir::Stack& arguments,
                             const ir::Stack& results)
{
    m_node = &node;
    m_arguments = &arguments;
    m_inputs = definedAmong(arguments);
    m_results = definedAmong(results);
    const auto isInput = [&](const at::Tensor& result) {
        return std::ranges::any_of(m_inputs,
                                   [&](const at::Tensor& input) { return input.is_same(result); });
    };
    const bool writes = !node.written.empty() && arguments[node.written.front()].isTensor();
    // It only asks for sizes, moves tensors into or out of a container, or has nothing to do.
    const bool handsOn = !writes && std::ranges::all_of(m_results, isInput)
        && channelRuleOf(node.op) == ChannelRule::Unknown;
    if (m_inputs.empty() || m_results.empty() || handsOn)
        return;
    const bool areWeights =
        std::ranges::all_of(m_inputs, [&](const auto& input) { return isWeight(input); });
    const std::optional<std::vector<Axes>> axes = applyRule();
    for (const at::Tensor& input : axes ? std::vector<at::Tensor>() : m_inputs)
        pinAll(input, "cannot be followed through " + place());
    for (size_t index = 0; axes && index < m_results.size(); ++index) {
        const at::Tensor& result = m_results[index];
        Axes own = (*axes)[index];
        // Further results, such as a normalisation's statistics, may have other shapes.
        own.resize(result.dim());
        for (size_t axis = 0; axis < own.size(); ++axis) {
            if (std::ssize(own[axis]) != result.size(int64_t(axis)))
                own[axis].clear();
        }
        m_known.insert_or_assign(
            result.unsafeGetTensorImpl(),
            Known{decltype(Known::tensor)(result.getIntrusivePtr()), std::move(own), areWeights});
    }
}

} // namespace moduscope
