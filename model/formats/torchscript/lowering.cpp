#include "model/formats/torchscript/lowering.h"

#include "model/formats/torchscript/arguments.h"
#include "model/formats/torchscript/flatten.h"
#include "model/formats/torchscript/guard.h"
#include "model/formats/torchscript/nodes.h"
#include "model/formats/torchscript/objects.h"
#include "model/graph/arguments.h"
#include "model/graph/traits.h"

namespace moduscope::torchscript {
namespace {

using ir::Stack;
using ir::ValueId;
namespace prim = c10::prim;

bool isMutable(const c10::TypePtr& type)
{
    return holdsTensors(type) || type->kind() == c10::TypeKind::ListType
        || type->kind() == c10::TypeKind::DictType || type->kind() == c10::TypeKind::AnyType
        || std::ranges::any_of(type->containedTypes(), isMutable);
}

bool onlyRaises(jit::Block& block)
{
    return std::any_of(block.nodes().begin(), block.nodes().end(),
                       [](const jit::Node* node) { return node->kind() == prim::RaiseException; });
}

/// A `for` loop without tensors, as normalisation layers have in train mode to check their batch.
bool isOverSizes(jit::Node& loop)
{
    bool hasTensors = false;
    forEachNode(*loop.blocks().front(), [&](jit::Node& inner) {
        for (const jit::Value* input : inner.inputs())
            hasTensors = hasTensors || holdsTensors(input->type());
    });
    return !hasTensors && loop.input(0)->node()->kind() != prim::Constant;
}

bool isTap(const jit::Node& node)
{
    return std::string_view(node.kind().toQualString()).starts_with("moduscope::");
}

/// The tuple that a tap takes. In the graph it would count as an alias of its members.
bool isForTap(const jit::Node& node)
{
    return node.kind() == prim::TupleConstruct && node.output()->uses().size() == 1
        && isTap(*node.output()->uses().front().user);
}

using Sites = std::unordered_map<const jit::Node*, SiteId>;

/// Takes out the checkpoints and their arguments. Returns the sites of the nodes that they
/// preceded.
Sites removeCheckpoints(jit::Graph& graph)
{
    std::vector<jit::Node*> checkpoints;
    forEachNode(*graph.block(), [&](jit::Node& node) {
        if (node.kind().toQualString() == std::string_view("moduscope::checkpoint"))
            checkpoints.push_back(&node);
    });
    Sites sites;
    for (jit::Node* checkpoint : checkpoints) {
        sites[checkpoint->next()] = SiteId(jit::constant_as<int64_t>(checkpoint->input(0)).value());
        jit::Node* arguments = checkpoint->input(1)->node();
        checkpoint->destroy();
        if (!arguments->hasUses())
            arguments->destroy();
    }
    return sites;
}

class Lowering {
public:
    Lowering(ir::Graph& graph, c10::IValue self, const Listing& listing, Sites sites)
        : m_graph(graph)
        , m_self(std::move(self))
        , m_listing(listing)
        , m_sites(std::move(sites))
    {
    }

    void bind(const jit::Value* value, ValueId id) { m_values[value] = id; }
    ValueId valueOf(const jit::Value* value) const { return m_values.at(value); }

    /// Turns every attribute that is read, in any block, into a constant.
    void bindAttributes(jit::Graph& source)
    {
        std::unordered_map<const jit::Value*, c10::IValue> objects = {
            {source.inputs().front(), m_self}};
        std::unordered_map<const void*, ValueId> shared;
        std::vector<jit::Node*> reads;
        forEachNode(*source.block(), [&](jit::Node& node) {
            if (node.kind() == prim::SetAttr)
                throw ir::UnsupportedGraph("its forward pass assigns to attributes");
            if (node.kind() != prim::GetAttr || !objects.contains(node.input()))
                return;
            reads.push_back(&node);
            const c10::IValue value =
                objects.at(node.input()).toObjectRef().getAttr(node.s(c10::attr::name));
            if (value.isObject()) {
                objects[node.output()] = value;
                return;
            }
            // One value for one tensor or list, so that a change to it is seen by all its readers.
            const void* identity = value.isTensor() ? value.toTensor().unsafeGetTensorImpl()
                : value.isPtrType()                 ? value.internalToPointer()
                                                    : nullptr;
            if (identity == nullptr || !shared.contains(identity))
                shared[identity] = m_graph.addConstant(value);
            jit::Value* input = source.addInput()->setType(node.output()->type());
            node.output()->replaceAllUsesWith(input);
            bind(input, shared[identity]);
        });
        for (auto read = reads.rbegin(); read != reads.rend(); ++read) {
            if ((*read)->hasUses())
                throw ir::UnsupportedGraph("it passes objects around");
            (*read)->destroy();
        }
        if (source.inputs().front()->hasUses())
            throw ir::UnsupportedGraph("it passes objects around");
    }

    void addBlock(jit::Block& block)
    {
        for (jit::Node* node : block.nodes()) {
            if (node->kind() == prim::Constant)
                bind(node->output(),
                     m_graph.addConstant(jit::toIValue(node->output()).value_or(c10::IValue())));
            else if (node->kind() == prim::unchecked_cast)
                bind(node->output(), valueOf(node->input()));
            else if (isTap(*node))
                addMark(*node);
            else if (isForTap(*node))
                continue;
            else if (jit::Block* branch = branchTaken(*node))
                addBranch(*node, *branch);
            else
                addNode(*node);
        }
    }

private:
    void addMark(jit::Node& tap) const
    {
        const bool isEntry = tap.kind().toUnqualString() == std::string_view("enter");
        m_graph.nodes.push_back(
            ir::markOf(isEntry ? ir::Node::Role::Enter : ir::Node::Role::Leave,
                       SiteId(jit::constant_as<int64_t>(tap.input(0)).value()),
                       c10::fmap(tap.input(1)->node()->inputs(),
                                 [&](const jit::Value* value) { return valueOf(value); })));
    }

    /// Null unless the node is an If of which only one branch can get to its end.
    jit::Block* branchTaken(jit::Node& node) const
    {
        if (node.kind() != prim::If)
            return nullptr;
        if (const c10::IValue* condition = m_graph.constantOf(valueOf(node.input())))
            return node.blocks()[condition->toBool() ? 0 : 1];
        return onlyRaises(*node.blocks()[0]) ? node.blocks()[1]
            : onlyRaises(*node.blocks()[1])  ? node.blocks()[0]
                                             : nullptr;
    }

    void addBranch(jit::Node& node, jit::Block& branch)
    {
        addBlock(branch);
        for (size_t i = 0; i < node.outputs().size(); ++i)
            bind(node.output(i), valueOf(branch.outputs()[i]));
    }

    /// Control flow, containers and arithmetic on sizes are left to TorchScript's interpreter.
    ir::Node interpreted(jit::Node& node)
    {
        ir::Node result{.op = node.kind().toQualString()};
        const auto fragment = std::make_shared<jit::Graph>();
        const auto capture = [&](jit::Value* value) {
            result.inputs.push_back(valueOf(value));
            return fragment->addInput()->setType(value->type());
        };
        jit::Node* copy = fragment->insertNode(fragment->createClone(&node, capture));
        for (jit::Value* output : copy->outputs())
            fragment->registerOutput(output);

        bool writes = false;
        bool hasConstantTensors = false;
        forEachNode(*fragment->block(), [&](jit::Node& inner) {
            const c10::FunctionSchema* schema = inner.maybeSchema();
            writes = writes || (schema != nullptr && schema->is_mutable());
            hasConstantTensors = hasConstantTensors
                || (inner.kind() == prim::Constant && holdsTensors(inner.output()->type()));
            if (const auto handle = dispatched(inner); handle && result.obstacle.empty())
                result.obstacle = ir::callOf(*handle, {}).obstacle;
            if (isTap(inner))
                throw ir::UnsupportedGraph("a node to probe lies within a branch");
            // Its checkpoints are gone, and with them the checks of sizes.

            if (inner.kind() == prim::Loop && !isOverSizes(inner))
                throw ir::UnsupportedGraph("it has a loop");
            if (inner.kind() == prim::Loop)
                result.obstacle = "it has a loop";
            if (&inner != copy && hasTrait(inner.kind().toUnqualString(), Trait::Recurrent))
                throw ir::UnsupportedGraph("it has a recurrent layer within a branch");
            result.variant = ir::combined(result.variant, describe(inner));
        });
        if (hasConstantTensors)
            throw ir::UnsupportedGraph("it has a constant tensor within a branch");
        if (const c10::FunctionSchema* schema = node.maybeSchema()) {
            ir::takeEffects(*schema, result);
        } else {
            result.mayAlias = true;
            for (size_t i = 0; writes && i < result.inputs.size(); ++i) {
                if (m_graph.values[result.inputs[i]].isMutable)
                    result.written.push_back(i);
            }
        }
        result.kernel = [code = compileGuarded(fragment, "fragment")](Stack& stack) {
            runGuarded(code, stack);
        };
        return result;
    }

    /// Values are numbered in order within a fragment, so equal fragments give equal keys.
    static ir::Key describe(const jit::Node& node)
    {
        ir::Key key = ir::keyOf(std::string_view(node.kind().toQualString()));
        if (node.kind() == prim::Constant)
            key =
                ir::combined(key, ir::keyOf(jit::toIValue(node.output()).value_or(c10::IValue())));
        for (const jit::Value* input : node.inputs())
            key = ir::combined(key, input->unique());
        for (const jit::Value* output : node.outputs())
            key = ir::combined(ir::combined(key, output->unique()),
                               ir::keyOf(std::string_view(output->type()->str())));
        for (const jit::Block* block : node.blocks())
            key = ir::combined(key, describe(*block->return_node()));
        return key;
    }

    static std::optional<c10::OperatorHandle> dispatched(const jit::Node& node)
    {
        const jit::Operator* op = node.maybeOperator();
        return op != nullptr && op->isC10Op()
            ? c10::Dispatcher::singleton().findSchema(op->schema().operator_name())
            : std::nullopt;
    }

    void addNode(jit::Node& node)
    {
        const auto handle = dispatched(node);
        ir::Node added = handle
            ? ir::callOf(
                *handle,
                c10::fmap(node.inputs(), [&](const jit::Value* value) { return valueOf(value); }))
            : interpreted(node);

        // Conditions on settings, such as `self.downsample is not None`, are decided now.
        const bool asksIdentity =
            node.kind() == c10::aten::__is__ || node.kind() == c10::aten::__isnot__;
        const auto isKnown = [&](ValueId value) {
            return m_graph.constantOf(value) != nullptr
                && (asksIdentity || !m_graph.values[value].isMutable);
        };
        if (!handle && node.blocks().empty() && node.kind() != prim::Uninitialized
            && node.outputs().size() == 1 && !isMutable(node.output()->type())
            && std::ranges::all_of(added.inputs, isKnown)) {
            Stack stack =
                c10::fmap(added.inputs, [&](ValueId value) { return *m_graph.constantOf(value); });
            added.kernel(stack);
            bind(node.output(), m_graph.addConstant(stack.front()));
            return;
        }
        for (const jit::Value* output : node.outputs()) {
            added.outputs.push_back(m_graph.addValue(isMutable(output->type())));
            bind(output, added.outputs.back());
        }
        added.site = m_sites[&node];
        added.path = m_listing.sites[added.site].path;
        m_graph.nodes.push_back(std::move(added));
    }

    ir::Graph& m_graph;
    c10::IValue m_self;
    const Listing& m_listing;
    Sites m_sites;
    std::unordered_map<const jit::Value*, ValueId> m_values;
};

} // namespace

ir::Graph lowerFlat(const std::shared_ptr<const Archive>& archive, const Network& network,
                    const RunOptions& options, const std::vector<bool>& taps)
{
    const at::Device device(options.device.name);
    const std::set<std::string> training =
        options.followsModeSteps ? archive->listing.trainingModules : std::set<std::string>();
    const std::shared_ptr<jit::Graph> source = flattenForRunning(*archive, taps, training);
    retargetDevices(*source, device);
    Sites sites = removeCheckpoints(*source);
    const jit::Module module =
        bindTensors(*archive, network, [](const at::Tensor& value, const auto*) { return value; });
    switchToEval(module, training);

    ir::Graph graph;
    Lowering lowering(graph, module._ivalue(), archive->listing, std::move(sites));
    const auto unpack = [archive, device](Stack& stack) {
        stack = makeArguments(*archive, programInputsIn(stack[0]), device);
    };
    ir::Node arguments{"arguments", 0, unpack, {graph.input}};
    for (const jit::Value* input : source->inputs().slice(1)) {
        arguments.outputs.push_back(graph.addValue(isMutable(input->type())));
        lowering.bind(input, arguments.outputs.back());
    }
    graph.nodes.push_back(std::move(arguments));
    lowering.bindAttributes(*source);
    lowering.addBlock(*source->block());
    graph.outputs = {lowering.valueOf(source->outputs().front())};
    graph.outputNames = {""};
    return graph;
}

} // namespace moduscope::torchscript
