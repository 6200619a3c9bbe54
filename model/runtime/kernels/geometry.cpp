#include "model/runtime/kernels/geometry.h"

#include "model/base/error.h"

namespace moduscope::ir {

Geometry Geometry::of(std::span<const c10::IValue> arguments)
{
    const auto pairIn = [](const c10::IValue& list) {
        std::vector<int64_t> sizes = list.toIntVector();
        sizes.resize(2, sizes.at(0));
        return sizes;
    };
    return {pairIn(arguments[0]), pairIn(arguments[1]), pairIn(arguments[2]), arguments[3].toInt()};
}

std::vector<int64_t> Geometry::outputShape(at::IntArrayRef input, const at::Tensor& weight) const
{
    if (input.size() != 4 || input[1] != weight.size(1) * groups)
        fail("a convolution got a tensor of the wrong shape");
    std::vector<int64_t> shape = {input[0], weight.size(0)};
    for (const int axis : {0, 1}) {
        const int64_t reach = dilation[axis] * (weight.size(2 + axis) - 1) + 1;
        const int64_t room = input[2 + axis] + 2 * padding[axis] - reach;
        if (room < 0 || padding[axis] < 0 || stride[axis] < 1)
            fail("a convolution's kernel does not fit into its input");
        shape.push_back(room / stride[axis] + 1);
    }
    return shape;
}

} // namespace moduscope::ir
