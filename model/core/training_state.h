#pragma once

#include "model/core/network.h"

namespace moduscope {

/// What training takes beside the weights and the activations.
struct TrainingMemory {
    /// One for each trainable tensor, in its dtype.
    int64_t gradientBytes = 0;
    /// torch.optim.Adam's two moments, each like the gradient.
    int64_t adamBytes = 0;
};

TrainingMemory trainingMemory(const Network& network);

/// Of the running statistics of normalisation layers.
enum class StatisticsState { None, Updating, Held, PartlyHeld };

/// For a range of Outline::tensorNames().
StatisticsState statisticsState(const Network& network, size_t namesBegin, size_t namesEnd);
/// "updating", "held", "partly held".
std::string_view stateName(StatisticsState state);

/// Whether training would change the tensor. Nothing for one that it never can.
std::optional<bool> isTrained(const Network& network, const Outline::TensorName& name);

bool hasTies(const Network& network);

} // namespace moduscope
