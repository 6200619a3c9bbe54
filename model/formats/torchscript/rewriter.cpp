#include "model/formats/torchscript/rewriter.h"

#include "model/core/outline.h"
#include "model/formats/torchscript/guard.h"
#include "model/formats/torchscript/method_editor.h"
#include "model/formats/torchscript/objects.h"

#include <torch/csrc/jit/api/function_impl.h>

namespace moduscope::torchscript {
namespace {

using ObjectPtr = c10::intrusive_ptr<c10::ivalue::Object>;

class Specialiser {
public:
    Specialiser(Archive& archive, const Rewrite& rewrite)
        : m_archive(archive)
        , m_rewrite(rewrite)
        , m_editor(archive, rewrite)
    {
        for (const GraphEdit& edit : rewrite.edits)
            touch(archive.locations.at(edit.site).instance);
        for (const auto& entry : rewrite.tensors)
            touch(parentPath(entry.first));
        for (const auto& entry : rewrite.adapted)
            touch(parentPath(entry.first));
        for (const auto& entry : rewrite.operands)
            touch(archive.locations.at(entry.first.first).instance);
        for (const auto& entry : rewrite.sizes)
            touch(archive.locations.at(entry.first).instance);
        for (const auto& entry : rewrite.modes)
            touch(entry.first);
        for (const std::string& path :
             rewrite.cast ? rewrite.cast->modules : std::set<std::string>())
            touch(path);
        for (const auto& entry : archive.borrowed)
            touch(entry.first.instance);
    }

    /// `object` itself if nothing changes at or below `path`.
    ObjectPtr specialise(const ObjectPtr& object, const std::string& path)
    {
        if (!m_touched.contains(path))
            return object;
        const c10::ClassType& original = *object->type();
        const GraphEdit* replacement = m_editor.editAt({path});
        Instance instance{newClass(replacement != nullptr ? replacement->qualifiedType
                                                          : qualifiedTypeOf(original))};
        for (size_t slot = 0; slot < original.numAttributes(); ++slot)
            copyAttribute(*object, slot, path, instance);
        addNewMembers(path, instance);
        if (replacement == nullptr)
            copyConstants(original, path, *instance.type);
        inContext(describePath(path),
                  [&] { addMethods(original, path, instance.type, replacement); });
        m_unit->guardNewMethods();
        return finish(instance);
    }

private:
    struct Instance {
        c10::ClassTypePtr type;
        std::vector<c10::IValue> slots;

        void add(const std::string& name, c10::IValue value, const c10::TypePtr& declared,
                 bool isParameter = false, bool isBuffer = false)
        {
            type->addAttribute(name, declared, isParameter, isBuffer);
            slots.push_back(std::move(value));
        }
    };

    void touch(std::string_view path)
    {
        while (m_touched.emplace(path).second)
            path = parentPath(path);
    }

    c10::ClassTypePtr newClass(const std::string& qualifiedType)
    {
        c10::QualifiedName name;
        do {
            name = joinPath(joinPath("__torch__", parentPath(qualifiedType)),
                            concat("___torch_mangle_", m_archive.newClasses++, '.',
                                   lastComponent(qualifiedType)));
        } while (m_archive.original._ivalue()->compilation_unit()->get_type(name));
        auto type = c10::ClassType::create(name, m_unit, /*is_module=*/true);
        m_unit->register_type(type);
        return type;
    }

    ObjectPtr finish(const Instance& instance) const
    {
        ObjectPtr object = c10::ivalue::Object::create(c10::StrongTypePtr(m_unit, instance.type),
                                                       instance.slots.size());
        for (size_t i = 0; i < instance.slots.size(); ++i)
            object->setSlot(i, instance.slots[i]);
        return object;
    }

    void copyAttribute(const c10::ivalue::Object& object, size_t slot, const std::string& path,
                       Instance& instance)
    {
        const c10::ClassType& original = *object.type();
        const std::string& name = original.getAttributeName(slot);
        const std::string full = joinPath(path, name);
        c10::TypePtr declared = original.getAttribute(slot);
        c10::IValue value = object.getSlot(slot);
        if (m_rewrite.removedModules.contains(full))
            return;
        if (value.isModule()) {
            value = specialise(value.toObject(), full);
            declared = declared->cast<c10::ClassType>() ? value.type() : declared;
        } else if (const auto change = m_rewrite.tensors.find(full);
                   change != m_rewrite.tensors.end()) {
            if (change->second.isNew()) {
                instance.add(name, change->second.after.torch(), c10::TensorType::get(),
                             /*isParameter=*/true);
                return;
            }
            if (change->second.hasLeft()) { // as after `module.bias = None`
                instance.add(name, {},
                             declared->cast<c10::OptionalType>() ? declared : c10::NoneType::get());
                return;
            }
        } else if (const auto mode = m_rewrite.modes.find(path);
                   name == "training" && mode != m_rewrite.modes.end()) {
            value = mode->second;
        }
        instance.add(name, std::move(value), declared, original.is_parameter(slot),
                     original.is_buffer(slot));
    }

    void addNewMembers(const std::string& path, Instance& instance)
    {
        const auto isNewHere = [&](const std::string& full) {
            return parentPath(full) == path
                && !instance.type->hasAttribute(std::string(lastComponent(full)));
        };
        for (const auto& [full, change] : m_rewrite.tensors) {
            if (change.isNew() && isNewHere(full))
                instance.add(std::string(lastComponent(full)), change.after.torch(),
                             c10::TensorType::get(), !change.isBuffer, change.isBuffer);
        }
        for (const auto& [full, qualifiedType] : m_rewrite.addedModules) {
            if (!isNewHere(full))
                continue;
            Instance child{newClass(qualifiedType)};
            child.add("training", false, c10::BoolType::get());
            addNewMembers(full, child);
            instance.add(std::string(lastComponent(full)), finish(child), child.type);
        }
    }

    void copyConstants(const c10::ClassType& original, const std::string& path,
                       c10::ClassType& type) const
    {
        const auto weight = m_rewrite.tensors.find(joinPath(path, "weight"));
        const bool isResized = weight != m_rewrite.tensors.end() && weight->second.isResized();
        for (size_t i = 0; i < original.numConstants(); ++i) {
            const std::string& name = original.getConstantName(i);
            const bool countsOutputs = name == "out_features" || name == "out_channels";
            type.addConstant(name,
                             isResized && countsOutputs ? weight->second.after.shape().front()
                                                        : original.getConstant(i));
        }
    }

    void addMethods(const c10::ClassType& original, const std::string& path,
                    const c10::ClassTypePtr& type, const GraphEdit* replacement)
    {
        const auto define = [&](jit::Function* method) {
            const MethodEditor::Method edited = replacement != nullptr
                ? m_editor.replace(*method, type, path, *replacement)
                : m_editor.edit(*method, type, path);
            Bodies::adopt(*edited.graph);
            jit::Function* function = m_unit->create_function(
                c10::QualifiedName(type->name().value(), method->name()), edited.graph);
            function->setSchema(method->getSchema().cloneWithArguments(edited.arguments));
            return function;
        };
        for (jit::Function* method : original.methods()) {
            if (replacement == nullptr || isForward(method->name()))
                type->addMethod(define(method));
        }
        if (replacement != nullptr)
            return;
        for (jit::Function* hook : original.getForwardPreHooks())
            type->addForwardPreHook(define(hook));
        for (jit::Function* hook : original.getForwardHooks())
            type->addForwardHook(define(hook));
    }

    Archive& m_archive;
    const Rewrite& m_rewrite;
    MethodEditor m_editor;
    std::set<std::string, std::less<>> m_touched;
    std::shared_ptr<GuardedUnit> m_unit = std::make_shared<GuardedUnit>();
};

} // namespace

void applyRewrite(Archive& archive, const Rewrite& rewrite)
{
    const std::scoped_lock lock(archive.bodies->mutex);
    archive.module = Specialiser(archive, rewrite).specialise(archive.module._ivalue(), {});
    archive.borrowed.clear();
    for (c10::IValue& input : archive.tracedInputs) {
        input = copyWithTensors(input, [&](const at::Tensor& tensor) {
            return rewrite.widensInputs() && at::isReducedFloatingType(tensor.scalar_type())
                ? tensor.to(at::kFloat)
                : tensor;
        });
    }
}

} // namespace moduscope::torchscript
