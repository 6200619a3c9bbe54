#include "model/transforms/channels/choice.h"

#include "model/core/torch_types.h"

#include <cmath>

namespace moduscope {
namespace {

using AxisRole = Coupling::TensorAxis::Role;

struct Unit {
    /// The sums of the squares of its parameters: of those that read it, and of the rest.
    double read = 0;
    double made = 0;
    bool isRead = false;
    /// The layers that make it and the balanced parts that it lies in, once for each channel.
    std::vector<std::pair<size_t, int64_t>> places;

    /// What nothing makes or nothing reads can go at no cost, however large the other side is.
    auto rank() const { return std::pair(made > 0 && (read > 0 || !isRead), read + made); }
};

constexpr int64_t inLayer = -1;

at::Tensor squaresAlong(const at::Tensor& values, const Coupling::TensorAxis& axis)
{
    const at::Tensor squares = values.to(at::kFloat).square();
    if (axis.groups > 1)
        return squares.reshape({axis.groups, -1, values.size(1), values[0][0].numel()})
            .sum({1, 3})
            .flatten();
    return squares.transpose(0, axis.axis).reshape({values.size(axis.axis), -1}).sum(1);
}

std::map<Channel, Unit> weighUnits(const Network& network, Coupling& coupling)
{
    std::map<Channel, Unit> units;
    const auto isFree = [&](Channel channel) { return coupling.obstacleTo(channel).empty(); };
    for (size_t index = 0; index < coupling.axes.size(); ++index) {
        const Coupling::TensorAxis& axis = coupling.axes[index];
        const TensorEntry& entry = network.tensor(axis.tensor);
        if (!entry.isParameter() || std::ranges::none_of(axis.channels, isFree))
            continue;
        const at::Tensor squares =
            squaresAlong(entry.value.torch(), axis).nan_to_num().contiguous();
        for (const float* square = squares.const_data_ptr<float>();
             const Channel channel : axis.channels) {
            Unit& unit = units[coupling.unitOf(channel)];
            (axis.role == AxisRole::Inputs ? unit.read : unit.made) += *square++;
            unit.isRead = unit.isRead || axis.role == AxisRole::Inputs;
            if (axis.role == AxisRole::Outputs)
                unit.places.emplace_back(index, inLayer);
        }
    }
    for (size_t index = 0; index < coupling.balances.size(); ++index) {
        const Coupling::Balance& balance = coupling.balances[index];
        for (int64_t place = 0; const Channel channel : balance.channels)
            units[coupling.unitOf(channel)].places.emplace_back(
                index, place++ * balance.parts / std::ssize(balance.channels));
    }
    return units;
}

bool isBalanced(const Coupling::Balance& balance, Coupling& coupling,
                const std::unordered_set<Channel>& removed)
{
    std::vector<int64_t> counts(balance.parts);
    for (int64_t place = 0; const Channel channel : balance.channels)
        counts[place++ * balance.parts / std::ssize(balance.channels)] +=
            removed.contains(coupling.unitOf(channel)) ? 1 : 0;
    return std::ranges::count(counts, counts.front()) == balance.parts;
}

/// Units that have the same places are rivals, and each such set loses the same share. So groups,
/// halves and the sources of a concatenation keep their proportions.
std::unordered_set<Channel> weakestOf(const std::map<Channel, Unit>& units, Coupling& coupling,
                                      const std::set<TensorId>& layers, double amount,
                                      int64_t multiple)
{
    std::map<decltype(Unit::places), Channels> rivals;
    for (const auto& [id, unit] : units) {
        if (coupling.obstacleTo(id).empty())
            rivals[unit.places].push_back(id);
    }
    std::unordered_set<Channel> removed;
    for (auto& [places, members] : rivals) {
        bool isSelected = false;
        int64_t narrowest = INT64_MAX;
        for (const auto& [index, part] : places) {
            if (part != inLayer)
                continue;
            isSelected = isSelected || layers.contains(coupling.axes[index].tensor);
            narrowest = std::min(narrowest, std::ssize(coupling.axes[index].channels));
        }
        if (!isSelected)
            continue;
        const int64_t count = std::ssize(members);
        const int64_t width = narrowest % count == 0 ? narrowest / count : 1;
        int64_t kept = std::max<int64_t>(1, count - int64_t(amount * double(count) + 1e-6));
        while (kept < count && kept * width % multiple != 0)
            ++kept;
        std::ranges::stable_sort(members, {}, [&](Channel id) { return units.at(id).rank(); });
        removed.insert(members.begin(), members.end() - kept);
    }
    return removed;
}

} // namespace

std::unordered_set<Channel> chooseUnits(const Network& network, Coupling& coupling,
                                        const std::set<TensorId>& layers, double amount,
                                        int64_t multiple)
{
    const std::map<Channel, Unit> units = weighUnits(network, coupling);
    for (;;) {
        std::unordered_set<Channel> removed = weakestOf(units, coupling, layers, amount, multiple);
        const auto broken = std::ranges::find_if_not(coupling.balances, [&](const auto& balance) {
            return isBalanced(balance, coupling, removed);
        });
        if (broken == coupling.balances.end())
            return removed;
        coupling.pin(broken->channels, broken->obstacle);
    }
}

std::vector<TensorId> prunableWeights(Coupling& coupling)
{
    std::vector<TensorId> weights;
    std::unordered_set<Channel> seen;
    for (const Coupling::TensorAxis& axis : coupling.axes) {
        bool isNew = false;
        for (const Channel channel : axis.role == AxisRole::Outputs ? axis.channels : Channels())
            isNew = (coupling.obstacleTo(channel).empty()
                     && seen.insert(coupling.unitOf(channel)).second)
                || isNew;
        if (isNew)
            weights.push_back(axis.tensor);
    }
    return weights;
}

} // namespace moduscope
