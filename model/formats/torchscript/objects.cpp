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
    std::map<std::variant<TensorId, std::string>, at::Tensor> done;
    // A tensor that is no parameter or buffer here may be one elsewhere, as in an LSTM's lists.
    const auto bind = [&](const at::Tensor& stored, std::optional<TensorId> id) {
        const std::string view = viewIdentity(stored);
        if (const auto name = archive.tensorNames.find(view);
            !id && name != archive.tensorNames.end())
            id = network.outline().findTensor(name->second);
        at::Tensor& result = id ? done[*id] : done[view];
        const TensorEntry* entry = id ? &network.tensor(*id) : nullptr;
        if (!result.defined())
            result = convert(entry != nullptr ? entry->value.torch() : stored, entry);
        return result;
    };
    const std::function<c10::IValue(const c10::IValue&, const std::string&)> copy =
        [&](const c10::IValue& value, const std::string& name) -> c10::IValue {
        if (value.isTensor() && value.toTensor().defined())
            return bind(value.toTensor(), network.outline().findTensor(name));
        if (!value.isModule())
            return copyWithTensors(value,
                                   [&](const at::Tensor& stored) { return bind(stored, {}); });
        const auto object = value.toObjectRef().copy();
        for (size_t slot = 0; slot < object->slots().size(); ++slot)
            object->setSlot(slot,
                            copy(object->getSlot(slot),
                                 joinPath(name, object->type()->getAttributeName(slot))));
        return object;
    };
    return {copy(archive.module._ivalue(), {}).toObject()};
}

void switchToEval(const jit::Module& module, const std::set<std::string>& except)
{
    for (const auto& [path, member] : module.named_modules()) {
        if (const auto slot = member.type()->findAttributeSlot("training");
            slot && !except.contains(path))
            member._ivalue()->setSlot(*slot, false);
    }
}

} // namespace moduscope::torchscript
