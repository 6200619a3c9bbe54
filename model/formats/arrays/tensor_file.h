#pragma once

#include "model/base/progress.h"
#include "model/base/text.h"
#include "model/core/tensor.h"

#include <array>
#include <filesystem>
#include <functional>
#include <span>

namespace moduscope {

/// A tensor that stays in its file until rows of it are asked for. One thread at a time.
struct StoredTensor {
    std::string name;
    std::string dtype;
    Shape shape;
    bool bigEndian = false;
    bool columnMajor = false;
    /// Fills the buffer from an offset into the tensor's bytes. Fastest when reading forwards.
    std::function<void(uint64_t offset, std::span<char> buffer)> readBytes;

    /// Throws Error for a shape that is negative or overflows.
    uint64_t byteCount() const;
    Tensor readRows(int64_t first, int64_t count) const;
    Tensor readAll() const;

    /// A column-major tensor has no contiguous rows, so it is read whole, once.
    mutable Tensor whole;
};

struct TensorFile {
    std::vector<StoredTensor> tensors;
    /// Arrays of text or of Python objects.
    Strings skipped;
    /// It is a tuple, so its tensors have an order instead of names.
    bool isSequence = false;
    /// Where reading does not check the values as it goes: throws Error if they are damaged.
    std::function<void(const Progress&)> verify;
};

/// What the tensor of labels may be called, the likeliest first.
inline constexpr auto labelTensorNames =
    std::to_array<std::string_view>({"labels", "label", "targets", "target", "y"});

bool looksLikeTensorFile(const std::filesystem::path& path);
/// Opens an `.npz`, `.npy`, safetensors or torch.save file, told apart by content.
TensorFile openTensorFile(const std::filesystem::path& path);

/// For StoredTensor::readBytes, where the bytes lie at `start` of a plain file.
std::function<void(uint64_t, std::span<char>)> bytesOfFile(std::shared_ptr<std::istream> file,
                                                           uint64_t start);

} // namespace moduscope
