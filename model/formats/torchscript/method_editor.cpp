#include "model/formats/torchscript/method_editor.h"

#include "model/formats/torchscript/casts.h"
#include "model/formats/torchscript/nodes.h"
#include "model/formats/torchscript/zeros.h"

#include <torch/csrc/jit/passes/dead_code_elimination.h>

namespace moduscope::torchscript {
namespace {

using Values = std::vector<jit::Value*>;

/// Those among `values` that are tensors.
Values tensorsAmong(c10::ArrayRef<jit::Value*> values)
{
    Values tensors = values.vec();
    std::erase_if(tensors,
                  [](const jit::Value* value) { return !value->type()->cast<c10::TensorType>(); });
    return tensors;
}

/// With a `mark`, the new nodes stand in for the node that had it.
jit::Value* insertSnippet(const MethodGraph& method, const Snippet& snippet, const Values& inputs,
                          int64_t mark = 0)
{
    Values results;
    for (const Snippet::Call& call : snippet.calls) {
        std::vector<jit::NamedValue> positional;
        std::vector<jit::NamedValue> keywords;
        for (const Snippet::Argument& argument : call.arguments) {
            const Snippet::Value& value = argument.value;
            if (const auto* result = std::get_if<Snippet::Result>(&value))
                positional.emplace_back(results.at(result->call));
            else if (const auto* number = std::get_if<double>(&value))
                positional.emplace_back(c10::IValue(*number));
            else if (const auto* integer = std::get_if<int64_t>(&value))
                positional.emplace_back(c10::IValue(*integer));
            else if (const auto* shape = std::get_if<Shape>(&value))
                positional.emplace_back(c10::IValue(*shape));
            else if (const auto* text = std::get_if<std::string>(&value))
                keywords.emplace_back(argument.name, c10::IValue(*text));
            else if (const auto* weight = std::get_if<Snippet::Weight>(&value))
                positional.emplace_back(method.insertTensor(weight->name));
            else if (const size_t index = std::get<Snippet::Input>(value).index;
                     index < inputs.size())
                positional.emplace_back(inputs[index]);
            else
                fail("it takes only ", counted(std::ssize(inputs), "tensor"));
        }
        results.push_back(method.graph.insert(c10::Symbol::aten(call.op), positional, keywords));
        if (mark != 0)
            results.back()->node()->i_(&call == &snippet.calls.back() ? markKey : partKey, mark);
    }
    return results.back();
}

/// What takes the place of `old`, which is a number or a list that others may read too.
jit::Value* insertSize(jit::Graph& graph, jit::Value& old, const Rewrite::Size& size)
{
    if (size.length == 0)
        return graph.insertConstant(size.value);
    Values members;
    for (size_t index = 0; index < size.length; ++index) {
        members.push_back(index == size.element ? graph.insertConstant(size.value)
                              : old.node()->kind() == c10::prim::ListConstruct
                              ? old.node()->input(index)
                              : graph.insert(c10::aten::__getitem__, {&old, int64_t(index)}));
    }
    return graph.insertNode(graph.createList(c10::IntType::get(), members))->output();
}

/// `self` has a new class, and so may the submodules that are read from it.
void nameAttributes(MethodGraph& method, const c10::ClassTypePtr& type)
{
    method.names[method.graph.inputs().front()->setType(type)] = method.path;
    forEachNode(*method.graph.block(), [&](jit::Node& node) {
        const std::string* owner =
            node.kind() == c10::prim::GetAttr ? method.nameOf(node.input()) : nullptr;
        const auto ownerType =
            owner != nullptr ? node.input()->type()->cast<c10::ClassType>() : nullptr;
        if (!ownerType)
            return;
        const std::string& name = node.s(c10::attr::name);
        method.names[node.output()] = joinPath(*owner, name);
        if (const auto now = ownerType->findAttribute(name);
            now && now->kind() != c10::TypeKind::NoneType)
            node.output()->setType(now);
    });
}

void requireMembers(const MethodGraph& method)
{
    forEachNode(*method.graph.block(), [&](jit::Node& node) {
        const bool isCall = node.kind() == c10::prim::CallMethod;
        const std::string* owner =
            isCall || node.kind() == c10::prim::GetAttr ? method.nameOf(node.input(0)) : nullptr;
        const auto type =
            owner != nullptr ? node.input(0)->type()->cast<c10::ClassType>() : nullptr;
        if (!type || node.input(0)->node()->kind() == c10::prim::Param)
            return;
        const std::string& name = node.s(c10::attr::name);
        if (isCall ? !type->findMethod(name) && !type->findHook(name) : !type->hasAttribute(name))
            fail("its code needs ", joinPath(*owner, name), ", which would leave the model");
    });
}

} // namespace

const std::string* MethodGraph::nameOf(const jit::Value* value) const
{
    const auto found = names.find(value);
    return found == names.end() ? nullptr : &found->second;
}

jit::Value* MethodGraph::insertTensor(const std::string& name) const
{
    if (!path.empty() && !name.starts_with(path + '.'))
        fail("its code cannot reach ", name);
    jit::Value* value = graph.inputs().front();
    for (const std::string& member : split(name.substr(path.empty() ? 0 : path.size() + 1), '.'))
        value = graph.insertGetAttr(value, member);
    return value;
}

MethodEditor::MethodEditor(const Archive& archive, const Rewrite& rewrite)
    : m_archive(archive)
    , m_rewrite(rewrite)
{
    for (const GraphEdit& edit : rewrite.edits)
        m_edits[archive.locations.at(edit.site)] = &edit;
    for (const auto& [site, name] : rewrite.biases)
        m_biases[archive.locations.at(site)] = name;
    for (const auto& [operand, snippet] : rewrite.operands)
        m_operands[{archive.locations.at(operand.first), operand.second}] = &snippet;
    for (const auto& [site, size] : rewrite.sizes)
        m_sizes.emplace(archive.locations.at(site), size);
}

const GraphEdit* MethodEditor::editAt(const Location& location) const
{
    const auto found = m_edits.find(location);
    return found == m_edits.end() ? nullptr : found->second;
}

MethodEditor::Method MethodEditor::edit(jit::Function& method, const c10::ClassTypePtr& type,
                                        const std::string& path)
{
    std::shared_ptr<jit::Graph> graph = m_archive.bodies->of(method)->copy();
    MethodGraph body{*graph, path};
    nameAttributes(body, type);
    const std::string qualifiedType = qualifiedTypeOf(*type);
    forEachNode(*graph->block(), [&](jit::Node& node) {
        const jit::WithInsertPoint before(&node);
        if (guardsFusedKernel(node, qualifiedType))
            node.output()->replaceAllUsesWith(graph->insertConstant(true));
        else if (markOf(node) != 0)
            editNode(node, body);
    });
    setMode(body);

    std::vector<jit::Node*> attributes;
    forEachNode(*graph->block(), [&](jit::Node& node) {
        if (node.kind() == c10::prim::GetAttr && node.output()->hasUses()
            && body.nameOf(node.output()) != nullptr)
            attributes.push_back(&node);
    });
    for (jit::Node* node : attributes)
        editAttribute(*node, body);
    if (m_rewrite.cast)
        castMethod(body, method.name(), m_rewrite, m_archive);

    jit::EliminateDeadCode(graph->block());
    body.names.clear();
    nameAttributes(body, type);
    requireMembers(body);
    return finish(method, std::move(graph), path);
}

MethodEditor::Method MethodEditor::replace(jit::Function& method, const c10::ClassTypePtr& type,
                                           const std::string& path, const GraphEdit& edit)
{
    auto graph = std::make_shared<jit::Graph>();
    for (const c10::Argument& argument : method.getSchema().arguments())
        graph->addInput(argument.name())->setType(argument.type());
    graph->inputs().front()->setType(type);
    jit::Value* result = insertSnippet({*graph, path}, edit.snippet, tensorsAmong(graph->inputs()));

    // Attention returns its weights too, if at all.
    const c10::TypePtr returned = method.getSchema().returns().at(0).type();
    if (const auto tuple = returned->cast<c10::TupleType>(); tuple && !tuple->elements().empty()) {
        Values members = {result};
        for (const c10::TypePtr& member : tuple->elements().slice(1))
            members.push_back(graph->insertNode(graph->createNone())->output()->setType(member));
        const auto isOptional = [](const c10::TypePtr& member) {
            return c10::NoneType::get()->isSubtypeOf(*member);
        };
        if (std::ranges::all_of(tuple->elements().slice(1), isOptional))
            result = graph->insertNode(graph->createTuple(members, tuple->name() ? tuple : nullptr))
                         ->output();
    }
    if (!result->type()->isSubtypeOf(*returned))
        fail("it does not turn a tensor into one other: it returns ", returned->annotation_str());
    graph->registerOutput(result);
    return finish(method, std::move(graph), path);
}

void MethodEditor::editNode(jit::Node& node, MethodGraph& method) const
{
    const Location location{method.path, markOf(node)};
    if (node.kind() == c10::prim::CallMethod && method.nameOf(node.input(0)) != nullptr) {
        if (const auto erased =
                m_erased.find({*method.nameOf(node.input(0)), node.s(c10::attr::name)});
            erased != m_erased.end()) {
            for (const size_t position : erased->second)
                node.removeInput(position);
        }
    }
    for (auto [at, end] = m_archive.borrowed.equal_range(location); at != end; ++at) {
        const auto& [argument, name] = at->second;
        node.replaceInput(argument, method.insertTensor(name));
        // A tensor that leaves is None in the new class.
        method.names[node.input(argument)->setType(c10::TensorType::get())] = name;
    }
    editArguments(node, location, method);

    const GraphEdit* edit = editAt(location);
    if (edit == nullptr)
        return;
    std::vector<jit::Node*> parts = {&node};
    for (jit::Node* earlier = node.prev(); earlier->kind() != c10::prim::Param;
         earlier = earlier->prev()) {
        if (markOf(*earlier, partKey) == location.node)
            parts.push_back(earlier);
    }
    if (node.outputs().size() != 1)
        fail(node.kind().toUnqualString(), " does not turn a tensor into one other");
    node.output()->replaceAllUsesWith(
        insertSnippet(method, edit->snippet, tensorsAmong(parts.back()->inputs()), location.node));
    method.graph.setInsertPoint(method.graph.block());
    for (jit::Node* part : parts)
        part->destroy();
}

void MethodEditor::editArguments(jit::Node& node, const Location& location,
                                 MethodGraph& method) const
{
    const auto placeOf = [&](const std::string& name) {
        return node.schema().argumentIndexWithName(name).value();
    };
    if (const auto bias = m_biases.find(location); bias != m_biases.end())
        node.replaceInput(placeOf("bias"), method.insertTensor(bias->second));
    for (size_t place = 0; jit::Value * operand : tensorsAmong(node.inputs())) {
        if (const auto snippet = m_operands.find({location, place++}); snippet != m_operands.end())
            node.replaceInputWith(operand, insertSnippet(method, *snippet->second, {operand}));
    }
    for (auto [at, end] = m_sizes.equal_range(location); at != end; ++at) {
        const size_t place = placeOf(at->second.argument);
        node.replaceInput(place, insertSize(method.graph, *node.input(place), at->second));
    }
}

void MethodEditor::editAttribute(jit::Node& node, MethodGraph& method) const
{
    const std::string& name = *method.nameOf(node.output());
    const jit::WithInsertPoint after(node.next());
    if (const auto adapted = m_rewrite.adapted.find(name); adapted != m_rewrite.adapted.end()) {
        jit::Value* result = insertSnippet(method, adapted->second, {node.output()});
        node.output()->replaceAllUsesAfterNodeWith(result->node(), result);
    }
    // Code that declares a tensor optional copes with None.
    const auto change = m_rewrite.tensors.find(name);
    const bool isGone = m_rewrite.removedModules.contains(std::string(parentPath(name)));
    if (change != m_rewrite.tensors.end() && change->second.hasLeft()
        && node.output()->type()->cast<c10::TensorType>())
        dropTensor(node, change->second.before.torch(), isGone);
}

void MethodEditor::setMode(MethodGraph& method) const
{
    // Scripted code asks its module.
    const auto mode = m_rewrite.modes.find(method.path);
    if (mode == m_rewrite.modes.end() || m_archive.tracedInputs.empty())
        return;
    const std::string counter = joinPath(method.path, "num_batches_tracked");
    const auto self = method.graph.inputs().front()->type()->expect<c10::ClassType>();
    const c10::TypePtr counterType = self->findAttribute("num_batches_tracked");
    forEachNode(*method.graph.block(), [&](jit::Node& node) {
        const std::string* written =
            node.kind() == c10::aten::add_ ? method.nameOf(node.input(0)) : nullptr;
        if (!mode->second && written != nullptr && *written == counter) {
            node.output()->replaceAllUsesWith(node.input(0));
            node.destroy();
        } else if (setTrainingFlags(node, mode->second) && mode->second
                   && node.kind() == c10::aten::batch_norm && counterType
                   && counterType->cast<c10::TensorType>()) {
            const jit::WithInsertPoint before(&node);
            jit::Value* count = method.insertTensor(counter);
            method.graph.insert(c10::aten::add_, {count, 1});
        }
    });
}

MethodEditor::Method MethodEditor::finish(jit::Function& original,
                                          std::shared_ptr<jit::Graph> graph,
                                          const std::string& path)
{
    std::vector<c10::Argument> arguments = original.getSchema().arguments();
    arguments.front() = arguments.front().cloneWithType(graph->inputs().front()->type());
    const bool mayBorrow =
        !m_archive.borrowed.empty() && !path.empty() && isForward(original.name());
    for (size_t i = arguments.size(); mayBorrow && i-- > 1;) {
        if (graph->inputs()[i]->hasUses())
            continue;
        graph->eraseInput(i);
        arguments.erase(arguments.begin() + i);
        m_erased[{path, original.name()}].push_back(i);
    }
    return {std::move(graph), std::move(arguments)};
}

} // namespace moduscope::torchscript
