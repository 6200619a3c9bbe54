#pragma once

#include "model/core/network.h"

namespace moduscope {

/// What a selector has to do with a tensor.
enum class Want : uint8_t { Either, In, Out };

/// A short selector that reaches the tensors that are In and none that is Out; empty if none is In.
/// `wants` is by TensorId. It goes by names alone, so that it means the same in a file of weights,
/// which records no classes.
std::string shortSelector(const Network& network, const std::vector<Want>& wants);

} // namespace moduscope
