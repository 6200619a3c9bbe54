#include "model/formats/weights/storage.h"

#include "model/base/error.h"
#include "model/base/limits.h"
#include "model/core/tensor.h"
#include "model/core/torch_types.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>

namespace moduscope::weights {

Bytes Bytes::holding(std::string content)
{
    const auto owner = std::make_shared<const std::string>(std::move(content));
    return {*owner, owner};
}

Shape checkedStrides(int64_t storedBytes, at::ScalarType type, at::IntArrayRef sizes,
                     std::optional<at::IntArrayRef> strides, int64_t offset)
{
    checkLimit(std::ssize(sizes), limit::axes, "axes");
    const auto width = int64_t(c10::elementSize(type));
    bool isValid = offset >= 0 && (!strides || strides->size() == sizes.size());
    Shape steps(sizes.size());
    int64_t count = 1; // as if no axis were empty, since PyTorch multiplies the others too
    int64_t last = offset;
    for (size_t axis = sizes.size(); isValid && axis-- > 0;) {
        steps[axis] = strides ? (*strides)[axis] : count;
        const int64_t size = std::max<int64_t>(sizes[axis], 1);
        int64_t reach = 0;
        isValid = sizes[axis] >= 0 && steps[axis] >= 0
            && !__builtin_mul_overflow(count, size, &count)
            && !__builtin_mul_overflow(steps[axis], size - 1, &reach)
            && !__builtin_add_overflow(last, reach, &last);
    }
    if (!isValid || count > INT64_MAX / width)
        fail("it has the impossible shape ", shapeText(sizes.vec()), " or impossible strides");
    if (std::ranges::count(sizes, 0) > 0)
        return steps;
    if (last >= storedBytes / width)
        fail("the file is damaged: it has too few values for the shape ", shapeText(sizes.vec()));
    // Strides of 0 repeat values, and whatever reads the tensor writes them all out.
    checkLimit(count * width - storedBytes, limit::growthBytes, "bytes of repeated values");
    return steps;
}

bool needsAlignedCopy(const Bytes& bytes, at::ScalarType type)
{
    return at::isComplexType(type) && uintptr_t(bytes.view.data()) % c10::elementSize(type) != 0;
}

at::Tensor viewOf(const Bytes& bytes, at::ScalarType type, at::IntArrayRef sizes,
                  std::optional<at::IntArrayRef> strides, int64_t offset)
{
    const Shape steps = checkedStrides(std::ssize(bytes.view), type, sizes, strides, offset);
    if (std::ranges::count(sizes, 0) > 0)
        return at::empty(sizes, type);

    const auto width = int64_t(c10::elementSize(type));
    const Bytes source =
        needsAlignedCopy(bytes, type) ? Bytes::holding(std::string(bytes.view)) : bytes;
    return at::from_blob(
        const_cast<char*>(source.view.data()) + offset * width, sizes, steps,
        [owner = source.owner](void*) {}, type);
}

Bytes byteSwapped(const Bytes& bytes, at::ScalarType type)
{
    std::string copy(bytes.view);
    swapBytes(copy, type);
    return Bytes::holding(std::move(copy));
}

} // namespace moduscope::weights
