#include "model/formats/torchscript/nodes.h"

#include "model/graph/traits.h"
#include "model/runtime/residency.h"
#include "model/runtime/run_support.h"

#include <torch/csrc/jit/ir/constants.h>
#include <torch/csrc/jit/runtime/operator.h>

namespace moduscope::torchscript {
namespace {

/// The value whose memory `value` may be a view of.
const jit::Value* throughViews(const jit::Value* value)
{
    while (!value->node()->inputs().empty() && value->node()->kind() != c10::prim::GetAttr) {
        const c10::FunctionSchema* schema = value->node()->maybeSchema();
        if (schema == nullptr || schema->arguments().empty()
            || schema->arguments().front().alias_info() == nullptr)
            break;
        value = value->node()->input(0);
    }
    return value;
}

bool isParameter(const jit::Value* value)
{
    const jit::Node* node = value->node();
    if (node->kind() != c10::prim::GetAttr)
        return false;
    const auto owner = node->input()->type()->cast<c10::ClassType>();
    return owner && owner->is_module()
        && owner->is_parameter(owner->getAttributeSlot(node->s(c10::attr::name)));
}

/// Itself, or through a view of it.
bool isWrittenTo(const jit::Value& value)
{
    return std::ranges::any_of(value.uses(), [](const jit::Use& use) {
        const c10::FunctionSchema* schema = use.user->maybeSchema();
        const c10::AliasInfo* alias = schema != nullptr && use.offset < schema->arguments().size()
            ? schema->arguments()[use.offset].alias_info()
            : nullptr;
        return alias != nullptr
            && (alias->isWrite()
                || std::ranges::any_of(use.user->outputs(),
                                       [](const jit::Value* view) { return isWrittenTo(*view); }));
    });
}

} // namespace

void forEachNode(jit::Block& block, const std::function<void(jit::Node&)>& visit)
{
    for (auto at = block.nodes().begin(); at != block.nodes().end();) {
        jit::Node* node = *at++;
        for (jit::Block* nested : node->blocks())
            forEachNode(*nested, visit);
        visit(*node);
    }
}

bool holdsTensors(const c10::TypePtr& type)
{
    if (type->kind() == c10::TypeKind::ClassType)
        return false;
    return type->kind() == c10::TypeKind::TensorType
        || std::ranges::any_of(type->containedTypes(), holdsTensors);
}

bool isTensorOperator(const jit::Node& node)
{
    const auto isTensorValue = [](const jit::Value* value) { return holdsTensors(value->type()); };
    if (node.kind().is_prim() || std::ranges::none_of(node.outputs(), isTensorValue))
        return false;
    const jit::Operator* op = node.maybeOperator();
    const bool takesContainer =
        !node.inputs().empty() && !node.input(0)->type()->containedTypes().empty();
    return op != nullptr && (op->isC10Op() || !takesContainer);
}

std::string operatorName(const jit::Node& node)
{
    if (node.kind() != c10::aten::_convolution)
        return node.kind().toUnqualString();
    const jit::Value* stride = node.namedInput("stride");
    const auto constant = jit::toIValue(stride);
    const size_t axes = constant ? constant->toListRef().size() : stride->node()->inputs().size();
    const bool transposed = jit::toIValue(node.namedInput("transposed")).value_or(false).toBool();
    return concat(transposed ? "conv_transpose" : "conv", axes, 'd');
}

jit::Value* throughAliases(jit::Value* value)
{
    while (value->node()->kind().is_aten() && !value->node()->inputs().empty()) {
        const std::string_view name = value->node()->kind().toUnqualString();
        if (!hasTrait(name, Trait::PassesThrough) && (!name.ends_with('_') || name.ends_with("__")))
            break;
        value = value->node()->input(0);
    }
    return value;
}

bool guardsFusedKernel(const jit::Node& node, std::string_view qualifiedType)
{
    return qualifiedType.starts_with("torch.nn.")
        && node.kind() == c10::Symbol::aten("is_autocast_enabled");
}

bool setTrainingFlags(jit::Node& node, bool training)
{
    if (!isTensorOperator(node) || node.schema().arguments().size() != node.inputs().size())
        return false;
    const c10::FunctionSchema& schema = node.schema();
    const auto isGiven = [&](size_t i) {
        return node.input(i)->type()->kind() == c10::TypeKind::TensorType;
    };
    bool changed = false;
    for (size_t i = 0; i < node.inputs().size(); ++i) {
        auto wanted = evalModeValue(schema, i, isGiven);
        if (wanted && training)
            wanted = wanted->isBool() ? std::optional<c10::IValue>(true) : std::nullopt;
        const auto recorded = wanted ? jit::toIValue(node.input(i)) : std::nullopt;
        if (wanted && recorded && *recorded != *wanted) {
            const jit::WithInsertPoint before(&node);
            node.replaceInput(i, node.owningGraph()->insertConstant(*wanted));
            changed = true;
        }
    }
    return changed;
}

void retargetDevices(jit::Graph& graph, at::Device device)
{
    forEachNode(*graph.block(), [&](jit::Node& node) {
        const jit::WithInsertPoint before(&node);
        if (node.kind() == c10::aten::_pack_padded_sequence) {
            // The one argument that has to be on the CPU wherever the model runs.
            node.replaceInput(1, graph.insert(c10::Symbol::aten("cpu"), {node.input(1)}));
        } else if (node.kind() == c10::Symbol::aten("cuda")) {
            node.output()->replaceAllUsesWith(
                graph.insert(c10::aten::to, {node.input(), c10::IValue(device)}));
            node.destroy();
        } else if (node.kind() == c10::prim::Constant || node.kind() == c10::aten::device) {
            const c10::TypeKind kind = node.output()->type()->kind();
            if (kind == c10::TypeKind::DeviceObjType) {
                node.output()->replaceAllUsesWith(graph.insertConstant(device));
                node.destroy();
            } else if (kind == c10::TypeKind::TensorType && node.t(c10::attr::value).dim() > 0) {
                // Tensors without dimensions stand for numbers, and mix with any device.
                node.t_(c10::attr::value, resident(node.t(c10::attr::value), device));
            }
        }
    });
}

void suitGpu(const std::shared_ptr<jit::Graph>& graph, bool withGradients)
{
    std::vector<jit::Node*> views;
    forEachNode(*graph->block(), [&](jit::Node& node) {
        if (node.kind() == c10::aten::view && node.input(1)->type()->cast<c10::ListType>()
            && !isWrittenTo(*node.input(0)))
            views.push_back(&node);
    });
    for (jit::Node* view : views) {
        view->replaceWithNewSymbol(c10::aten::reshape);
        view->destroy();
    }
    forEachNode(*graph->block(), [&](jit::Node& node) {
        if (!withGradients || !hasTrait(node.kind().toQualString(), Trait::RecurrentLayers))
            return;
        const jit::WithInsertPoint before(&node);
        const auto dropout = size_t(node.schema().argumentIndexWithName("dropout").value());
        jit::Value* trains = graph->insert(c10::aten::Float, {node.input(dropout + 1)});
        node.replaceInput(dropout, graph->insert(c10::aten::mul, {node.input(dropout), trains}));
        node.replaceInput(dropout + 1, graph->insertConstant(true));
    });
}

bool writesParameters(jit::Graph& graph)
{
    bool writes = false;
    forEachNode(*graph.block(), [&](jit::Node& node) {
        const c10::FunctionSchema* schema = node.maybeSchema();
        for (size_t i = 0; schema != nullptr && i < schema->arguments().size(); ++i) {
            const c10::AliasInfo* alias = schema->arguments()[i].alias_info();
            if (alias != nullptr && alias->isWrite() && i < node.inputs().size())
                writes = writes || isParameter(throughViews(node.input(i)));
        }
    });
    return writes;
}

} // namespace moduscope::torchscript
