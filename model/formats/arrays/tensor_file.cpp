#include "model/formats/arrays/tensor_file.h"

#include "model/base/error.h"
#include "model/base/files.h"
#include "model/base/limits.h"
#include "model/base/zip_reader.h"
#include "model/core/torch_types.h"
#include "model/formats/arrays/numpy.h"
#include "model/formats/arrays/safetensors.h"
#include "model/formats/arrays/torch_file.h"

#include <ATen/ops/empty.h>

#include <algorithm>

namespace moduscope {
namespace {

at::Tensor read(const StoredTensor& stored, uint64_t offset, const Shape& shape)
{
    at::Tensor tensor = at::empty(shape, dtypeNamed(stored.dtype));
    const std::span bytes(static_cast<char*>(tensor.data_ptr()), tensor.nbytes());
    if (!bytes.empty())
        stored.readBytes(offset, bytes);
    if (stored.bigEndian)
        swapBytes(bytes, tensor.scalar_type());
    return tensor;
}

} // namespace

uint64_t StoredTensor::byteCount() const
{
    checkLimit(std::ssize(shape), limit::axes, "axes", inQuotes(name));
    // An empty axis does not excuse the others, which are multiplied without it too.
    auto count = int64_t(c10::elementSize(dtypeNamed(dtype)));
    for (const int64_t size : shape) {
        if (size < 0 || __builtin_mul_overflow(count, std::max<int64_t>(size, 1), &count))
            fail(inQuotes(name), " has the impossible shape ", shapeText(shape));
    }
    return std::ranges::count(shape, 0) > 0 ? 0 : count;
}

Tensor StoredTensor::readAll() const
{
    if (!columnMajor)
        return Tensor(read(*this, 0, shape));
    if (!whole.defined()) {
        Shape axes;
        for (int64_t axis = std::ssize(shape) - 1; axis >= 0; --axis)
            axes.push_back(axis);
        whole = Tensor(read(*this, 0, {shape.rbegin(), shape.rend()}).permute(axes).contiguous());
    }
    return whole;
}

Tensor StoredTensor::readRows(int64_t first, int64_t count) const
{
    if (columnMajor)
        return Tensor(readAll().torch().narrow(0, first, count));
    Shape rows = shape;
    rows.front() = count;
    return Tensor(read(*this, byteCount() / shape.front() * first, rows));
}

std::function<void(uint64_t, std::span<char>)> bytesOfFile(std::shared_ptr<std::istream> file,
                                                           uint64_t start)
{
    return [file = std::move(file), start](uint64_t offset, std::span<char> buffer) {
        file->clear();
        if (!file->seekg(std::streamoff(start + offset)).read(buffer.data(), std::ssize(buffer)))
            fail("the file is truncated");
    };
}

bool looksLikeTensorFile(const std::filesystem::path& path)
{
    const std::string start = readStart(path, 64);
    return ZipReader::looksLikeZip(start) || looksLikeNpy(start) || looksLikeSafetensors(start)
        || looksLikeTorchFile(path);
}

TensorFile openTensorFile(const std::filesystem::path& path)
{
    const std::string start = readStart(path, 64);
    if (!looksLikeSafetensors(start) && looksLikeTorchFile(path))
        return openTorchFile(path);
    if (ZipReader::looksLikeZip(start))
        return openNpz(path);
    if (looksLikeNpy(start))
        return openNpy(path);
    if (looksLikeSafetensors(start))
        return openSafetensors(path);
    const std::string foreign = describeForeign(start);
    fail("this is not an .npz, .npy, .pt or safetensors file", foreign.empty() ? "" : ": it is ",
         foreign);
}

} // namespace moduscope
