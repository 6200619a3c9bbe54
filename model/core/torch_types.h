#pragma once

// Private to the engine: this header includes Torch.

#include "model/base/progress.h"

#include <ATen/core/Tensor.h>

#include <span>
#include <string>
#include <string_view>

namespace moduscope {

std::string dtypeName(at::ScalarType type);
at::ScalarType dtypeNamed(std::string_view name);

/// Turns numbers of that type from one byte order into the other.
void swapBytes(std::span<char> numbers, at::ScalarType type);

/// The tensor on the CPU, dense and contiguous, so that its bytes can be read in order.
at::Tensor packed(const at::Tensor& tensor);

/// The tensor on the CPU as plain real numbers: dequantised, and magnitudes if it is complex.
at::Tensor realValues(const at::Tensor& tensor);

/// How many realValues() there are: two for each element of a packed 4-bit type.
int64_t realCount(const at::Tensor& tensor);

/// Passes the realValues() to `visit` in row-major order, a piece at a time, so that a tensor of
/// any size takes little memory, in a mapped file too.
void forEachPiece(const at::Tensor& tensor, const Progress& progress,
                  const std::function<void(std::span<const double>)>& visit);
/// The same for several tensors of one shape, side by side.
void forEachPiece(const std::vector<at::Tensor>& tensors, const Progress& progress,
                  const std::function<void(const std::vector<std::span<const double>>&)>& visit);

/// Whether LibTorch's unpickler made this tensor from an empty record, which it does unchecked.
bool lacksValues(const at::Tensor& tensor);

/// Equal for tensors that are the same view of the same memory, which is how files record a tie.
std::string viewIdentity(const at::Tensor& tensor);

/// The largest difference over the largest magnitude. Infinite when shapes or non-finite
/// values disagree.
double relativeError(const at::Tensor& actual, const at::Tensor& expected);

class Checksum;
/// Adds the bytes of a dense tensor on the CPU, and nothing of any other.
void addValues(const at::Tensor& tensor, Checksum& sum);

} // namespace moduscope
