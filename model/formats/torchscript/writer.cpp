#include "model/formats/torchscript/writer.h"

#include "model/formats/torchscript/nodes.h"
#include "model/formats/torchscript/objects.h"

#include <torch/csrc/jit/api/function_impl.h>

namespace moduscope::torchscript {
namespace {

using ObjectPtr = c10::intrusive_ptr<c10::ivalue::Object>;

class Specialiser {
public:
    Specialiser(const Archive& archive, const Edits& edits)
        : m_archive(archive)
        , m_edits(edits)
    {
    }

    /// `object` itself if no edit lies at or below `path`.
    ObjectPtr specialise(const ObjectPtr& object, const std::string& path)
    {
        const c10::ClassTypePtr original = object->type();
        const auto firstEdit = m_edits.lower_bound({path});
        const bool isEdited = firstEdit != m_edits.end() && firstEdit->first.instance == path;
        const GraphEdit* replacement =
            isEdited && firstEdit->first.node == nullptr ? &firstEdit->second : nullptr;

        std::vector<c10::IValue> slots = object->slots();
        bool needsClass = isEdited;
        for (size_t i = 0; i < slots.size(); ++i) {
            if (!slots[i].isModule())
                continue;
            slots[i] =
                specialise(slots[i].toObject(), joinPath(path, original->getAttributeName(i)));
            needsClass = needsClass || !slots[i].is(object->getSlot(i));
        }
        if (!needsClass)
            return object;

        const c10::ClassTypePtr type = newClass(
            replacement != nullptr ? replacement->qualifiedType : qualifiedTypeOf(*original));
        std::vector<c10::IValue> kept;
        for (size_t i = 0; i < slots.size(); ++i) {
            if (replacement != nullptr && original->getAttributeName(i) != "training")
                continue;
            const c10::TypePtr declared = original->getAttribute(i);
            type->addAttribute(original->getAttributeName(i),
                               declared->is_module() && declared->cast<c10::ClassType>()
                                   ? slots[i].type()
                                   : declared,
                               original->is_parameter(i), original->is_buffer(i));
            kept.push_back(slots[i]);
        }
        if (replacement != nullptr)
            addReplacedMethods(*original, type, *replacement);
        else
            addCopiedMembers(*original, type, path);

        ObjectPtr result =
            c10::ivalue::Object::create(c10::StrongTypePtr(m_unit, type), kept.size());
        for (size_t i = 0; i < kept.size(); ++i)
            result->setSlot(i, kept[i]);
        return result;
    }

private:
    c10::ClassTypePtr newClass(const std::string& qualifiedType)
    {
        c10::QualifiedName name;
        do {
            name = joinPath(
                joinPath("__torch__", parentPath(qualifiedType)),
                concat("___torch_mangle_", m_classCount++, '.', lastComponent(qualifiedType)));
        } while (m_archive.module._ivalue()->compilation_unit()->get_type(name));
        auto type = c10::ClassType::create(name, m_unit, /*is_module=*/true);
        m_unit->register_type(type);
        return type;
    }

    void addCopiedMembers(const c10::ClassType& original, const c10::ClassTypePtr& type,
                          const std::string& path)
    {
        for (size_t i = 0; i < original.numConstants(); ++i)
            type->addConstant(original.getConstantName(i), original.getConstant(i));
        for (jit::Function* method : original.methods())
            type->addMethod(define(*method, editedGraph(*method, path), type));
        for (jit::Function* hook : original.getForwardPreHooks())
            type->addForwardPreHook(define(*hook, editedGraph(*hook, path), type));
        for (jit::Function* hook : original.getForwardHooks())
            type->addForwardHook(define(*hook, editedGraph(*hook, path), type));
    }

    void addReplacedMethods(const c10::ClassType& original, const c10::ClassTypePtr& type,
                            const GraphEdit& edit)
    {
        for (jit::Function* method : original.methods()) {
            if (!isForward(method->name()))
                continue;
            const auto graph = std::make_shared<jit::Graph>();
            for (const c10::Argument& argument : method->getSchema().arguments())
                graph->addInput(argument.name())->setType(argument.type());
            graph->registerOutput(insertSnippet(*graph, edit.snippet, graph->inputs().at(1)));
            type->addMethod(define(*method, graph, type));
        }
    }

    std::shared_ptr<jit::Graph> editedGraph(jit::Function& method, const std::string& path)
    {
        jit::Graph& body = *m_archive.bodies.of(method);
        std::vector<const GraphEdit*> edits; // by node, in the order of forEachNode
        forEachNode(*body.block(), [&](jit::Node& node) {
            const auto edit = m_edits.find({path, &node});
            edits.push_back(edit == m_edits.end() ? nullptr : &edit->second);
        });
        if (std::ranges::count(edits, nullptr) == std::ssize(edits))
            return jit::toGraphFunction(method).graph()->copy();

        std::shared_ptr<jit::Graph> graph = body.copy();
        size_t position = 0;
        forEachNode(*graph->block(), [&](jit::Node& node) {
            if (const GraphEdit* edit = edits[position++]) {
                {
                    const jit::WithInsertPoint before(&node);
                    node.output()->replaceAllUsesWith(
                        insertSnippet(*graph, edit->snippet, node.input(0)));
                }
                node.destroy();
            }
        });
        return graph;
    }

    /// Makes a graph a method of `type`: `self`, and the submodules read from it, change class.
    jit::Function* define(const jit::Function& original, const std::shared_ptr<jit::Graph>& graph,
                          const c10::ClassTypePtr& type)
    {
        graph->inputs().front()->setType(type);
        const std::string qualifiedType = qualifiedTypeOf(*type);
        forEachNode(*graph->block(), [&](jit::Node& node) {
            if (guardsFusedKernel(node, qualifiedType)) {
                const jit::WithInsertPoint before(&node);
                node.output()->replaceAllUsesWith(graph->insertConstant(true));
            }
            if (node.kind() != c10::prim::GetAttr || !node.output()->type()->is_module())
                return;
            if (const auto owner = node.input()->type()->cast<c10::ClassType>())
                node.output()->setType(owner->getAttribute(node.s(c10::attr::name)));
        });
        std::vector<c10::Argument> arguments = original.getSchema().arguments();
        arguments.front() = arguments.front().cloneWithType(type);
        jit::Function* function = m_unit->create_function(
            c10::QualifiedName(type->name().value(), original.name()), graph);
        function->setSchema(original.getSchema().cloneWithArguments(std::move(arguments)));
        return function;
    }

    const Archive& m_archive;
    const Edits& m_edits;
    std::shared_ptr<jit::CompilationUnit> m_unit = std::make_shared<jit::CompilationUnit>();
    size_t m_classCount = 0;
};

} // namespace

void write(const Archive& archive, const Edits& edits, const Network& network,
           const ExtraFiles& extraFiles, std::ostream& stream)
{
    const jit::Module bound =
        bindTensors(archive, network, [](const at::Tensor& value, const TensorEntry* entry) {
            // A detached tensor shares its values but has a flag of its own.
            return entry != nullptr && entry->requiresGrad ? value.detach().requires_grad_()
                                                           : value;
        });

    const std::scoped_lock lock(archive.graphMutex);
    jit::Module module(Specialiser(archive, edits).specialise(bound._ivalue(), {}));
    module.store_traced_inputs("forward", archive.tracedInputs);
    module.save(stream, {extraFiles.begin(), extraFiles.end()});
}

} // namespace moduscope::torchscript
