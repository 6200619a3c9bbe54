#include "model/inspect/weight_norm.h"

#include <algorithm>

namespace moduscope {
namespace {

bool isOldName(std::string_view name)
{
    return name.ends_with("_g") || name.ends_with("_v");
}

std::string weightBehind(const std::string& name)
{
    if (isOldName(name))
        return name.substr(0, name.size() - 2);
    const std::string_view holder = parentPath(name);
    if (!lastComponent(name).starts_with("original")
        || lastComponent(parentPath(holder)) != "parametrizations")
        return name;
    return joinPath(parentPath(parentPath(holder)), lastComponent(holder));
}

/// A length has one value for each index along one axis, or just one value.
bool isLengthOf(const Shape& length, const Shape& direction)
{
    return length.empty()
        || (std::ranges::count(length, 1) + 1 >= std::ssize(length)
            && std::ranges::equal(length, direction, [](int64_t own, int64_t other) {
                   return own == 1 || own == other;
               }));
}

} // namespace

std::string parametrizedName(std::string_view name)
{
    if (!isOldName(name))
        return {};
    const std::string_view own = lastComponent(name);
    return joinPath(parentPath(name),
                    concat("parametrizations.", own.substr(0, own.size() - 2),
                           name.ends_with('g') ? ".original0" : ".original1"));
}

std::optional<WeightNorm> findWeightNorm(const Network& network, const std::string& name)
{
    const std::string weight = weightBehind(name);
    const WeightNorm old{weight, weight + "_g", weight + "_v"};
    const Outline& outline = network.outline();
    for (const WeightNorm& norm :
         {old, WeightNorm{weight, parametrizedName(old.length), parametrizedName(old.direction)}}) {
        if (outline.findTensor(norm.length) && outline.findTensor(norm.direction)
            && isLengthOf(network.tensor(norm.length).value.shape(),
                          network.tensor(norm.direction).value.shape()))
            return norm;
    }
    return std::nullopt;
}

std::string weightOf(const Network& network, const std::string& layer)
{
    std::string weight = joinPath(layer, "weight");
    if (network.outline().findTensor(weight))
        return weight;
    const std::optional<WeightNorm> norm = findWeightNorm(network, weight);
    return norm ? norm->direction : weight;
}

} // namespace moduscope
