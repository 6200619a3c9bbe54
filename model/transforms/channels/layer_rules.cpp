#include "model/graph/traits.h"
#include "model/transforms/channels/follower.h"

namespace moduscope {

ChannelFollower::Axes ChannelFollower::convolve()
{
    const ir::Stack& arguments = *m_arguments;
    const bool isGeneral = m_node->op.ends_with("convolution");
    const bool isTransposed =
        isGeneral ? arguments[6].toBool() : hasTrait(m_node->op, Trait::TransposedConvolution);
    const int64_t groups = arguments[isGeneral ? 8 : 6].toInt();
    const Axes input = axesOf(tensorAt(0));
    const Axes weight = axesOf(tensorAt(1));
    const size_t axis = input.size() + 1 - weight.size();
    for (size_t back = 1; back + 2 <= weight.size(); ++back) {
        pin(input[input.size() - back]);
        pin(weight[weight.size() - back]);
    }

    Axes result(input.size());
    result.front() = input.front();
    result[axis] = weight[isTransposed && groups == 1 ? 1 : 0];
    const Channels& read = input[axis];
    if (groups == 1) {
        meet(read, weight[isTransposed ? 0 : 1]);
        mark(weight[isTransposed ? 0 : 1], Role::Inputs);
    } else if (tensorAt(1).size(1) == 1 && (!isTransposed || tensorAt(1).size(0) == groups)) {
        // Depthwise: each input has its own outputs.
        const int64_t multiplier = tensorAt(1).size(0) / groups;
        Channels repeated;
        for (const Channel channel : read)
            repeated.insert(repeated.end(), multiplier, channel);
        meet(repeated, result[axis]);
        bake({"groups"}, read);
    } else if (!isTransposed && m_weights.contains(tensorAt(1).unsafeGetTensorImpl())) {
        const std::string obstacle = "would leave groups of different sizes at " + place();
        m_coupling.balances.push_back({result[axis], groups, obstacle});
        // The weight's second axis stands for other channels in each group.
        Coupling::TensorAxis& own = *m_coupling.axisOf(weight[1].front());
        if (own.groups > 1) {
            meet(Channels(own.channels), read);
        } else if (!read.empty()) {
            own = {own.tensor, own.axis, read, Role::Inputs, groups};
            m_coupling.balances.push_back({read, groups, obstacle});
        }
    } else {
        for (const Channels& channels : {read, weight[0], weight[1]})
            pin(channels, "cannot be followed through");
        result[axis].clear();
    }
    mark(result[axis], Role::Outputs);
    if (arguments[2].isTensor() && tensorAt(2).defined())
        meet(result[axis], axesOf(tensorAt(2)).front());
    return result;
}

ChannelFollower::Axes ChannelFollower::linear()
{
    Axes result = axesOf(tensorAt(0));
    const Axes weight = axesOf(tensorAt(1));
    meet(result.back(), weight[1]);
    mark(weight[1], Role::Inputs);
    mark(weight[0], Role::Outputs);
    result.back() = weight[0];
    if (m_inputs.size() > 2 && m_inputs[2].numel() > 1)
        meet(weight[0], axesOf(m_inputs[2]).back());
    return result;
}

ChannelFollower::Axes ChannelFollower::multiply()
{
    const at::Tensor& first = m_inputs.end()[-2];
    const at::Tensor& second = m_inputs.back();
    const Axes left = axesOf(first);
    const Axes right = axesOf(second);
    Axes result = broadcast({first, second}, m_results.front().sizes(), 2);
    result.end()[-2] = left.end()[-2];
    result.back() = right.back();
    meet(left.back(), right.end()[-2]);
    if (isWeight(second) && !isWeight(first)) {
        mark(right.end()[-2], Role::Inputs);
        mark(right.back(), Role::Outputs);
    }
    const Axes added = m_inputs.size() > 2 ? axesOf(m_inputs.front()) : Axes();
    for (int64_t back = 1; back <= std::ssize(added); ++back) {
        if (m_inputs.front().size(-back) > 1)
            meet(result.end()[-back], added.end()[-back]);
    }
    return result;
}

ChannelFollower::Axes ChannelFollower::perChannel()
{
    Axes result = axesOf(m_inputs.front());
    for (const at::Tensor& vector : std::span(m_inputs).subspan(1)) {
        if (vector.numel() > 1)
            meet(result[1], axesOf(vector).front());
    }
    // Statistics that are not stored go by the other axes.
    for (size_t axis = 0; axis < result.size() && plainName(m_node->op) != "prelu"; ++axis) {
        if (axis != 1)
            pin(result[axis], "is normalised as a whole by");
    }
    return result;
}

ChannelFollower::Axes ChannelFollower::groupNorm()
{
    // Only whole groups can go without changing the statistics of the rest.
    Axes result = perChannel();
    const bool isNative = m_node->op == "aten::native_group_norm";
    const int64_t groups = m_arguments->at(isNative ? 6 : 1).toInt();
    const int64_t width = tensorAt(0).size(1) / groups;
    joinStretches(result[1], width);
    bake({isNative ? "group" : "num_groups"}, result[1], width);
    if (isNative)
        bake({"C"}, result[1]);
    if (groups == 1)
        pin(result[1], "is normalised as a whole by");
    return result;
}

ChannelFollower::Axes ChannelFollower::layerNorm()
{
    Axes result = axesOf(tensorAt(0));
    for (const Channels& channels : std::span(result).last(m_arguments->at(1).toIntList().size()))
        pin(channels, "is normalised as a whole by");
    for (const at::Tensor& affine : std::span(m_inputs).subspan(1))
        pinAll(affine, "is normalised as a whole by " + place());
    return result;
}

ChannelFollower::Axes ChannelFollower::attend()
{
    std::vector<at::Tensor> lined = m_inputs;
    const Axes queries = axesOf(tensorAt(0));
    // Where heads of queries share their keys and values, those go together.
    for (const size_t index : {2, 1}) {
        const at::Tensor& shared = tensorAt(index);
        if (shared.dim() < 3 || shared.size(-3) == 1 || shared.size(-3) == tensorAt(0).size(-3))
            continue;
        Channels repeated;
        const Axes axes = axesOf(shared);
        for (const Channel head : axes.end()[-3])
            repeated.insert(repeated.end(), tensorAt(0).size(-3) / shared.size(-3), head);
        meet(queries.end()[-3], repeated);
        lined.erase(lined.begin() + std::ptrdiff_t(index));
    }
    for (const at::Tensor& tensor : m_inputs) {
        const Axes axes = axesOf(tensor);
        for (const Channels& channels : std::span(axes).last(std::min<size_t>(2, axes.size())))
            pin(channels);
    }
    return broadcast(lined, m_results.front().sizes(), 2);
}

std::optional<ChannelFollower::Axes> ChannelFollower::lookUp()
{
    const bool picksRows = m_arguments->at(1).isTensor()
        || (m_arguments->at(1).isList() && m_arguments->at(1).toListRef().size() == 1);
    if (m_inputs.size() != 2 || !picksRows || m_inputs[1].scalar_type() == at::kBool)
        return std::nullopt;
    const Axes table = axesOf(m_inputs[0]);
    Axes result = axesOf(m_inputs[1]);
    pin(table.front(), "is looked up by");
    result.insert(result.end(), table.begin() + 1, table.end());
    if (hasTrait(m_node->op, Trait::Embedding))
        mark(table.back(), Role::Outputs);
    return result;
}

} // namespace moduscope
