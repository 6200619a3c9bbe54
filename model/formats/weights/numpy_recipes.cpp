#include "model/formats/weights/numpy_recipes.h"

#include "model/core/torch_types.h"
#include "model/formats/arrays/numpy.h"

namespace moduscope::weights {
namespace {

using pickle::Value;

std::optional<at::Tensor> arrayOf(const Value& content, const Value& dtype, const Shape& shape,
                                  bool columnMajor, const Bytes& pickleBytes, Allowance& copies)
{
    const std::string name = numpyTypeName(dtype.argumentCount() > 0 ? dtype.argument(0).text : "");
    if (name.empty() || dtype.state == nullptr)
        return std::nullopt;
    const at::ScalarType type = dtypeNamed(name);

    const bool liesInPickle = uintptr_t(content.text.data()) - uintptr_t(pickleBytes.view.data())
        < pickleBytes.view.size();
    const bool isBigEndian = dtype.state->at(1).text == ">";
    if (!liesInPickle || isBigEndian || at::isComplexType(type))
        copies.spend(std::ssize(content.text));
    Bytes bytes = liesInPickle ? Bytes{content.text, pickleBytes.owner}
                               : Bytes::holding(std::string(content.text));
    if (isBigEndian)
        bytes = byteSwapped(bytes, type);
    if (!columnMajor)
        return viewOf(bytes, type, shape);
    Shape axes;
    for (int64_t axis = std::ssize(shape); axis-- > 0;)
        axes.push_back(axis);
    return viewOf(bytes, type, Shape(shape.rbegin(), shape.rend())).permute(axes);
}

} // namespace

std::optional<Item> readNumpy(const Value& call, const Bytes& pickleBytes, Allowance& copies)
{
    const std::string_view name = call.text.starts_with("numpy.") ? lastComponent(call.text) : "";
    std::optional<at::Tensor> array;
    if (name == "scalar" && call.argumentCount() > 1) {
        array = arrayOf(call.argument(1), call.argument(0), {}, false, pickleBytes, copies);
        if (array)
            return Item::plain({}, Tensor(*array).valueText(0));
    } else if (name == "_reconstruct" && call.state != nullptr && call.state->items.size() == 5) {
        const Value& state = *call.state; // version, shape, dtype, whether column-major, bytes
        array = arrayOf(state.at(4), state.at(2), state.at(1).toIntegers(),
                        state.at(3).integer != 0, pickleBytes, copies);
    } else if (name == "_frombuffer"
               && call.argument(3).text != "K") { // bytes, dtype, shape, order
        array = arrayOf(call.argument(0), call.argument(1), call.argument(2).toIntegers(),
                        call.argument(3).text == "F", pickleBytes, copies);
    }
    return array ? std::optional(Item::bare({}, Tensor(*array))) : std::nullopt;
}

} // namespace moduscope::weights
