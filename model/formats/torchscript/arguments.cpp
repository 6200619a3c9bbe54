#include "model/formats/torchscript/arguments.h"

#include "model/formats/torchscript/objects.h"
#include "model/runtime/run_support.h"

#include <ATen/ops/empty.h>

namespace moduscope::torchscript {
namespace {

using c10::TypeKind;

c10::ArrayRef<c10::Argument> formalsOf(const Archive& archive)
{
    return c10::ArrayRef(archive.module.type()->getMethod("forward").getSchema().arguments())
        .slice(1);
}

TypeKind kindWithoutOptional(const c10::TypePtr& type)
{
    const auto optional = type->cast<c10::OptionalType>();
    return optional ? optional->getElementType()->kind() : type->kind();
}

bool isNumber(TypeKind kind)
{
    return kind == TypeKind::IntType || kind == TypeKind::FloatType || kind == TypeKind::BoolType;
}

bool hasDefault(const c10::Argument& formal)
{
    return formal.default_value() || formal.type()->kind() == TypeKind::OptionalType;
}

/// torchvision's detectors take a list of images, which the rows of one input supply.
bool isImageList(const c10::Argument& formal)
{
    return formal.name() == "images" && formal.type()->isSubtypeOf(*c10::ListType::ofTensors());
}

/// A value of this type with empty tensors in it; None if the type does not fix how many.
c10::IValue placeholderFor(const c10::TypePtr& type)
{
    if (kindWithoutOptional(type) == TypeKind::TensorType)
        return at::empty({0});
    const auto tuple = type->cast<c10::TupleType>();
    if (!tuple)
        return {};
    const std::vector<c10::IValue> members = c10::fmap(tuple->elements(), placeholderFor);
    if (std::ranges::any_of(members, &c10::IValue::isNone))
        return {};
    return c10::ivalue::Tuple::createNamed(members, tuple);
}

c10::IValue numberFrom(const at::Tensor& tensor, TypeKind kind)
{
    if (kind == TypeKind::IntType)
        return tensor.item<int64_t>();
    return kind == TypeKind::FloatType ? c10::IValue(tensor.item<double>()) : tensor.item<bool>();
}

} // namespace

void describeArguments(Archive& archive)
{
    const auto formals = formalsOf(archive);
    const bool isTraced = archive.tracedInputs.size() == formals.size();
    for (size_t i = 0; i < formals.size(); ++i) {
        const c10::Argument& formal = formals[i];
        const c10::IValue& pattern = archive.argumentTemplates.emplace_back(
            isTraced
                ? archive.tracedInputs[i]
                : placeholderFor(isImageList(formal) ? c10::TensorType::get() : formal.type()));
        const InputSpec whole{.name = formal.name(),
                              .optional = hasDefault(formal),
                              .isNumber = isNumber(kindWithoutOptional(formal.type()))};
        if (whole.isNumber) {
            archive.listing.inputs.push_back(whole);
        } else if (pattern.isNone() && !whole.optional) {
            archive.listing.obstacle =
                concat("its argument ", inQuotes(formal.name()), " is a ",
                       formal.type()->annotation_str(), ", which a file of tensors cannot supply");
        }

        int position = 0;
        for (const NamedTensor& leaf : tensorsIn(pattern)) {
            InputSpec& spec = archive.listing.inputs.emplace_back(whole);
            if (!pattern.isTensor())
                spec.name = leaf.name.empty() ? concat(whole.name, '_', position++) : leaf.name;
            if (isTraced) {
                spec.dtype = leaf.value.dtype();
                spec.recordedShape = leaf.value.shape();
            }
        }
    }
}

std::vector<c10::IValue> makeArguments(const Archive& archive, const std::vector<Tensor>& inputs,
                                       at::Device device)
{
    const auto formals = formalsOf(archive);
    std::vector<c10::IValue> arguments;
    size_t next = 0;
    for (size_t i = 0; i < formals.size(); ++i) {
        const TypeKind kind = kindWithoutOptional(formals[i].type());
        bool isComplete = true;
        const auto take = [&](const at::Tensor& placeholder) {
            const Tensor& input = inputs.at(next++);
            isComplete = isComplete && input.defined();
            if (!input.defined())
                return placeholder;
            return isNumber(kind) ? input.torch() : input.torch().to(device, false, /*copy=*/true);
        };
        c10::IValue value = isNumber(kind) ? numberFrom(take(at::empty({1}).zero_()), kind)
                                           : copyWithTensors(archive.argumentTemplates[i], take);
        if (isComplete && value.isTensor() && isImageList(formals[i]))
            value = value.toTensor().unbind();
        arguments.push_back(isComplete && !value.isNone()
                                ? value
                                : formals[i].default_value().value_or(c10::IValue()));
    }
    return arguments;
}

} // namespace moduscope::torchscript
