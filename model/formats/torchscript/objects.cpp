#include "model/formats/torchscript/objects.h"

#include "model/core/torch_types.h"

namespace moduscope::torchscript {

c10::IValue copyWithTensors(const c10::IValue& value, const TensorMap& function)
{
    const auto copy = [&](const c10::IValue& member) { return copyWithTensors(member, function); };
    if (value.isTensor())
        return value.toTensor().defined() ? function(value.toTensor()) : value;
    if (value.isTuple()) {
        const auto& tuple = value.toTupleRef();
        return c10::ivalue::Tuple::createNamed(c10::fmap(tuple.elements(), copy), tuple.type());
    }
    if (value.isList()) {
        c10::impl::GenericList list(value.toList().elementType());
        for (const c10::IValue& member : value.toListRef())
            list.push_back(copy(member));
        return list;
    }
    if (value.isGenericDict()) {
        c10::impl::GenericDict dict = value.toGenericDict().copy();
        for (const auto& entry : dict)
            entry.setValue(copy(entry.value()));
        return dict;
    }
    if (value.isObject() && !value.isCustomClass()) {
        const auto object = value.toObjectRef().copy();
        for (size_t slot = 0; slot < object->slots().size(); ++slot)
            object->setSlot(slot, copy(object->getSlot(slot)));
        return object;
    }
    return value;
}

jit::Module
bindTensors(const Archive& archive, const Network& network,
            const std::function<at::Tensor(const at::Tensor&, const TensorEntry*)>& convert)
{
    std::unordered_map<std::string, at::Tensor> done;
    const auto bind = [&](const at::Tensor& stored) {
        const std::string view = viewIdentity(stored);
        at::Tensor& result = done[view];
        if (result.defined())
            return result;
        const auto name = archive.tensorNames.find(view);
        const auto id = name == archive.tensorNames.end()
            ? std::nullopt
            : network.outline().findTensor(name->second);
        const TensorEntry* entry = id ? &network.tensor(*id) : nullptr;
        return result = convert(entry != nullptr ? entry->value.torch() : stored, entry);
    };
    return {copyWithTensors(archive.module._ivalue(), bind).toObject()};
}

void switchToEval(const jit::Module& module)
{
    for (const jit::Module& member : module.modules()) {
        if (const auto slot = member.type()->findAttributeSlot("training"))
            member._ivalue()->setSlot(*slot, false);
    }
}

} // namespace moduscope::torchscript
