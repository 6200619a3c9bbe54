#include "model/graph/traits.h"
#include "model/transforms/channels/follower.h"

#include <ATen/ops/empty.h>

#include <numeric>

namespace moduscope {

ChannelFollower::Axes ChannelFollower::permute()
{
    // A tensor whose sizes all differ shows where each axis goes.
    const Axes axes = axesOf(tensorAt(0));
    Shape sizes(axes.size());
    std::iota(sizes.begin(), sizes.end(), 2);
    ir::Stack stack = *m_arguments;
    stack.front() = at::empty({}).expand(sizes);
    m_node->kernel(stack);
    return c10::fmap(stack.front().toTensor().sizes(),
                     [&](int64_t size) { return axes[size - 2]; });
}

/// Whether the result goes on, through views, to have one of its axes taken apart.
bool ChannelFollower::isTakenApart() const
{
    for (const ir::Node* node = m_node; !node->outputs.empty();) {
        const std::vector<int>& readers = m_wiring.readers[node->outputs.front()];
        if (readers.empty() || readers.front() == ir::Wiring::outside)
            return false;
        node = &m_graph.nodes[readers.front()];
        if (!hasTrait(node->op, Trait::Reshape) && !hasTrait(node->op, Trait::Copy))
            return node->op == "aten::select" || node->op == "aten::unbind";
    }
    return false;
}

/// Lays channels, each `inner` elements long and repeated as often as it takes, over axes of these
/// sizes. Only one of those can shrink, so the channels are joined along the others.
Channels ChannelFollower::spread(const Channels& channels, int64_t inner, at::IntArrayRef sizes,
                                 size_t& axis)
{
    const int64_t count = c10::multiply_integers(sizes);
    const auto channelAt = [&](int64_t element) {
        return channels[element / inner % channels.size()];
    };
    const auto strideOf = [&](size_t index) {
        return c10::multiply_integers(sizes.slice(index + 1));
    };
    std::vector<size_t> varying;
    for (size_t index = 0; index < sizes.size(); ++index) {
        const int64_t stride = strideOf(index);
        for (int64_t element = 0; element + stride < count; ++element) {
            if (element / stride % sizes[index] + 1 < sizes[index]
                && channelAt(element) != channelAt(element + stride)) {
                varying.push_back(index);
                break;
            }
        }
    }
    // Heads come before their width, and after the axis that tells queries, keys and values apart.
    axis = varying.empty()                                               ? 0
        : varying.size() == 1 || (varying.size() == 2 && isTakenApart()) ? varying.back()
                                                                         : varying.end()[-2];
    const int64_t stride = strideOf(axis);
    Channels result;
    for (int64_t index = 0; index < sizes[axis]; ++index)
        result.push_back(channelAt(index * stride));
    for (int64_t element = 0; varying.size() > 1 && element < count; ++element)
        m_coupling.join(result[element / stride % sizes[axis]], channelAt(element));
    return result;
}

ChannelFollower::Axes ChannelFollower::reshape()
{
    const Axes axes = axesOf(tensorAt(0));
    const at::IntArrayRef from = tensorAt(0).sizes();
    const at::IntArrayRef to = m_results.front().sizes();
    Axes result(to.size());
    // Each round takes the fewest axes of both that hold the same elements.
    for (size_t in = 0, out = 0; in < from.size() && out < to.size();) {
        if (from[in] == 1 || to[out] == 1) {
            ++(from[in] == 1 ? in : out);
            continue;
        }
        const size_t firstIn = in;
        const size_t firstOut = out;
        for (int64_t read = from[in++], made = to[out++]; read != made;)
            (read < made ? read : made) *= read < made ? from[in++] : to[out++];
        bool isCarried = false;
        for (size_t axis = firstIn; axis < in; ++axis) {
            if (axes[axis].empty() || std::exchange(isCarried, true)) {
                pin(axes[axis], "is merged with other channels by");
                continue;
            }
            size_t target = 0;
            Channels channels =
                spread(axes[axis], c10::multiply_integers(from.slice(axis + 1, in - axis - 1)),
                       to.slice(firstOut, out - firstOut), target);
            result[firstOut + target] = std::move(channels);
        }
    }
    if (m_inputs.size() > 1) {
        const Axes model = axesOf(m_inputs[1]);
        std::ranges::transform(
            result, model, result.begin(),
            [&](const auto& own, const auto& other) { return meet(own, other); });
    }
    bakeShape(result);
    return result;
}

void ChannelFollower::bakeShape(const Axes& axes)
{
    const std::string_view name = plainName(m_node->op);
    const bool unflattens = name == "unflatten";
    if (!m_arguments->back().isIntList() || name == "squeeze")
        return;
    const Shape sizes = m_arguments->back().toIntVector();
    const size_t first =
        unflattens ? c10::maybe_wrap_dim(m_arguments->at(1).toInt(), tensorAt(0).dim()) : 0;
    bool mayInfer = std::ranges::count(sizes, -1) == 0;
    for (size_t element = 0; element < sizes.size(); ++element) {
        if (const Channels& channels = axes[first + element]; !channels.empty())
            bake({unflattens              ? "sizes"
                      : name == "reshape" ? "shape"
                                          : "size",
                  sizes[element], sizes.size(), element},
                 channels, 1, sizes[element] == -1 || std::exchange(mayInfer, false));
    }
}

ChannelFollower::Axes ChannelFollower::expand()
{
    Axes result = broadcast(m_inputs, m_results.front().sizes());
    for (size_t element = 0; m_inputs.size() == 1 && element < result.size(); ++element)
        bake({"size", m_arguments->at(1).toIntVector()[element], result.size(), element},
             result[element]);
    return result;
}

ChannelFollower::Axes ChannelFollower::spatial()
{
    Axes result = axesOf(tensorAt(0));
    const size_t digit = m_node->op.find_first_of("123");
    const size_t count = digit == std::string::npos ? result.size() - 2 : m_node->op[digit] - '0';
    for (Channels& channels : std::span(result).last(count))
        pin(std::exchange(channels, {}));
    return result;
}

ChannelFollower::Axes ChannelFollower::pad()
{
    Axes result = axesOf(tensorAt(0));
    const Shape widths = m_arguments->at(1).toIntVector();
    for (size_t side = 0; side < widths.size(); ++side) {
        if (widths[side] != 0)
            pin(std::exchange(result[result.size() - 1 - side / 2], {}), "is padded by");
    }
    return result;
}

std::optional<ChannelFollower::Axes> ChannelFollower::along(size_t argument)
{
    const c10::IValue named =
        argument < m_arguments->size() ? m_arguments->at(argument) : c10::IValue();
    const Shape list = named.isInt() ? Shape{named.toInt()}
        : named.isIntList()          ? named.toIntVector()
                                     : Shape();
    if (list.empty() || m_inputs.size() > 1 || tensorAt(0).dim() == 0)
        return std::nullopt;
    Axes result = axesOf(tensorAt(0));
    std::set<int64_t, std::greater<>> mixed;
    for (const int64_t axis : list)
        mixed.insert(c10::maybe_wrap_dim(axis, tensorAt(0).dim()));
    for (const int64_t axis : mixed) {
        pin(std::exchange(result[axis], {}));
        if (m_results.front().dim() < tensorAt(0).dim())
            result.erase(result.begin() + axis);
    }
    return result;
}

ChannelFollower::Axes ChannelFollower::concatenate()
{
    const size_t along = axisAt(1);
    Axes result;
    Channels joined;
    bool isFollowed = false;
    for (const at::Tensor& part : m_inputs) {
        if (part.dim() != m_results.front().dim())
            continue; // it is empty
        Axes axes = axesOf(part);
        Channels own = std::exchange(axes[along], {});
        isFollowed = isFollowed || !own.empty();
        if (own.empty())
            pin(own = m_coupling.add(part.size(int64_t(along))),
                "meets a size that cannot change, at");
        joined.insert(joined.end(), own.begin(), own.end());
        for (size_t axis = 0; axis < result.size(); ++axis)
            axes[axis] = meet(result[axis], axes[axis]);
        result = std::move(axes);
    }
    if (isFollowed)
        result[along] = std::move(joined);
    return result;
}

ChannelFollower::Axes ChannelFollower::stack()
{
    Axes result = broadcast(m_inputs, m_inputs.front().sizes());
    result.emplace(result.begin() + std::ptrdiff_t(axisAt(1)));
    return result;
}

ChannelFollower::Axes ChannelFollower::slice()
{
    Axes result = axesOf(tensorAt(0));
    Channels& channels = result[axisAt(1)];
    const int64_t size = std::ssize(channels);
    if (m_arguments->at(4).toInt() != 1) {
        pin(std::exchange(channels, {}), "is sliced in steps by");
        return result;
    }
    const auto bound = [&](size_t place, const char* name, int64_t usual) {
        const int64_t given = m_arguments->at(place).toOptional<int64_t>().value_or(usual);
        const int64_t index = std::clamp<int64_t>(given < 0 ? given + size : given, 0, size);
        if (index != usual)
            bake({name}, {channels.begin(), channels.begin() + index});
        return channels.begin() + index;
    };
    const auto start = bound(2, "start", 0);
    channels = Channels(start, std::max(start, bound(3, "end", size)));
    return result;
}

std::vector<ChannelFollower::Axes> ChannelFollower::split()
{
    const size_t along = axisAt(2);
    std::vector<Axes> parts(m_results.size(), axesOf(tensorAt(0)));
    const Channels channels = parts.front()[along];
    if (channels.empty())
        return parts;
    const bool listsSizes = m_arguments->at(1).isIntList();
    const bool isPlain = m_node->op == "aten::split";
    auto start = channels.begin();
    for (size_t index = 0; index < parts.size(); ++index) {
        const auto end = start + m_results[index].size(int64_t(along));
        parts[index][along] = Channels(std::exchange(start, end), end);
        if (listsSizes)
            bake({isPlain ? "split_size" : "split_sizes", 0, parts.size(), index},
                 parts[index][along]);
    }
    if (listsSizes)
        return parts;
    if (parts.front()[along].size() != parts.back()[along].size())
        pin(channels, "is split unevenly by");
    else
        m_coupling.balances.push_back(
            {channels, std::ssize(parts), "would leave parts of different sizes at " + place()});
    if (isPlain)
        bake({"split_size"}, parts.front()[along]);
    return parts;
}

} // namespace moduscope
