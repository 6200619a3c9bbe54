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

/// The strides of a view: those given, or else row-major ones. They and the offset count elements.
/// Throws Error if it would reach outside the stored bytes, or is far larger than they are.
std::vector<int64_t> checkedStrides(int64_t storedBytes, at::ScalarType type, at::IntArrayRef sizes,
                                    std::optional<at::IntArrayRef> strides, int64_t offset);

/// Kernels load real numbers from any address, but complex ones only from aligned ones.
bool needsAlignedCopy(const Bytes& bytes, at::ScalarType type);

/// A tensor with such strides, which reads `bytes` in place unless it needs that copy.
at::Tensor viewOf(const Bytes& bytes, at::ScalarType type, at::IntArrayRef sizes,
                  std::optional<at::IntArrayRef> strides = std::nullopt, int64_t offset = 0);

/// A copy in which each number has its bytes the other way round.
Bytes byteSwapped(const Bytes& bytes, at::ScalarType type);

} // namespace moduscope::weights
