#pragma once

#include "model/core/tensor.h"

namespace moduscope {

enum class Pooling { None, Mean, Max, First };

/// Throws Error, listing the names, for an unknown one.
Pooling poolingNamed(std::string_view name);

/// One vector of features for each of `rows` samples: [samples, tokens, features] is pooled over
/// its tokens, and [samples, channels, ...] with more axes over all that follow the channels.
/// Other tensors stay as they are.
Tensor pooled(const Tensor& tensor, Pooling pooling, int64_t rows);

} // namespace moduscope
