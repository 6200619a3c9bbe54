#pragma once

#include "model/core/network.h"

namespace moduscope {

/// A weight that is stored as a length `g` and a direction `v`, and computed as g * v / |v|.
/// The members are names of tensors.
struct WeightNorm {
    /// What the layer calls the result, such as "fc.weight". No tensor has this name.
    std::string weight;
    std::string length;
    std::string direction;
};

/// For any of its three names, as `weight_norm` or its parametrization gives them.
std::optional<WeightNorm> findWeightNorm(const Network& network, const std::string& name);

/// The name of the tensor that has the shape of a layer's weight, whether or not it exists.
std::string weightOf(const Network& network, const std::string& layer);

/// "fc.weight_g" as "fc.parametrizations.weight.original0". Empty for a name of any other kind.
std::string parametrizedName(std::string_view name);

} // namespace moduscope
