#pragma once

// Private to the engine: this header includes Torch.

#include <ATen/core/Tensor.h>

#include <memory>

namespace moduscope::weights {

/// Bytes of a file, with whatever keeps them valid.
struct Bytes {
    std::string_view view;
    std::shared_ptr<const void> owner;

    static Bytes holding(std::string content);
};

/// A tensor that reads `bytes` in place. Offset and strides count elements, and no strides mean
/// row-major order. Throws Error if it would reach outside the bytes.
at::Tensor viewOf(const Bytes& bytes, at::ScalarType type, at::IntArrayRef sizes,
                  std::optional<at::IntArrayRef> strides = std::nullopt, int64_t offset = 0);

/// A copy in which each number has its bytes the other way round.
Bytes byteSwapped(const Bytes& bytes, at::ScalarType type);

} // namespace moduscope::weights
