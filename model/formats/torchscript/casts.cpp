#include "model/formats/torchscript/casts.h"

#include "model/core/torch_types.h"
#include "model/formats/torchscript/conversions.h"
#include "model/formats/torchscript/nodes.h"
#include "model/graph/rewrite_rules.h"
#include "model/graph/traits.h"

namespace moduscope::torchscript {
namespace {

/// The graph records no dtypes, so conversions test for floating point as they run.
class Caster {
public:
    Caster(MethodGraph& method, const Rewrite& rewrite, const Archive& archive)
        : m_method(method)
        , m_graph(method.graph)
        , m_rewrite(rewrite)
        , m_archive(archive)
        , m_dtype(dtypeNamed(rewrite.cast->dtype))
    {
    }

    void run(bool isForward)
    {
        const bool isInside = m_rewrite.casts(m_method.path);
        std::vector<jit::Node*> nodes;
        forEachNode(*m_graph.block(), [&](jit::Node& node) { nodes.push_back(&node); });
        for (jit::Node* node : nodes) {
            if (node->kind() == c10::prim::CallMethod)
                convertAtCall(*node, isInside);
            else if (isInside && isTensorOperator(*node))
                fitOperator(*node);
            else if (!isInside && node->kind() == c10::prim::GetAttr
                     && castOf(node->output()) != nullptr)
                convertResult(*node, castOf(node->output())->before.torch().scalar_type());
        }
        if (isInside && isForward && isCalledFromOutside())
            convertAtBorder();
    }

private:
    const Rewrite::TensorChange* castOf(const jit::Value* value) const
    {
        const std::string* name = m_method.nameOf(value);
        const auto change =
            name != nullptr ? m_rewrite.tensors.find(*name) : m_rewrite.tensors.end();
        return change != m_rewrite.tensors.end() && change->second.isCast() ? &change->second
                                                                            : nullptr;
    }

    bool isCalledFromOutside() const
    {
        const std::vector<Site>& sites = m_archive.listing.sites;
        return m_method.path.empty() || std::ranges::any_of(sites, [&](const Site& site) {
                   return site.isCall() && site.path == m_method.path
                       && !m_rewrite.casts(sites[site.caller].path);
               });
    }

    /// That of the first floating-point parameter below `path` that is not being cast.
    std::optional<at::ScalarType> uncastType(std::string_view path) const
    {
        for (const auto& [name, dtype] : m_rewrite.cast->others) {
            if (path.empty() || name.starts_with(concat(path, '.')))
                return dtypeNamed(dtype);
        }
        return std::nullopt;
    }

    /// What the nearest uncast neighbours compute in.
    at::ScalarType outerType(std::string_view path) const
    {
        for (; !path.empty(); path = parentPath(path)) {
            if (const auto type = uncastType(parentPath(path)))
                return *type;
        }
        return at::kFloat;
    }

    void convertInput(jit::Node& node, size_t position, jit::Value* dtype) const
    {
        node.replaceInput(position, insertConversion(node.input(position), dtype));
    }

    void convertResult(jit::Node& node, at::ScalarType type) const
    {
        const jit::WithInsertPoint after(node.next());
        convertUses(node.output(), m_graph.insertConstant(type));
    }

    static void convertUses(jit::Value* value, jit::Value* dtype)
    {
        const jit::use_list uses = value->uses();
        jit::Value* converted = uses.empty() ? value : insertConversion(value, dtype);
        for (const jit::Use& use : uses)
            use.user->replaceInput(use.offset, converted);
    }

    /// A cast module's `forward` converts for itself.
    void convertAtCall(jit::Node& call, bool isInside) const
    {
        const std::string* callee = m_method.nameOf(call.input(0));
        if (callee == nullptr || m_rewrite.casts(*callee) == isInside
            || (!isInside && isForward(call.s(c10::attr::name))))
            return;
        const std::optional<at::ScalarType> inner = isInside ? uncastType(*callee) : m_dtype;
        for (size_t i = 1; inner && i < call.inputs().size(); ++i) {
            const jit::WithInsertPoint before(&call);
            convertInput(call, i, m_graph.insertConstant(*inner));
        }
        convertResult(call, isInside ? m_dtype : outerType(*callee));
    }

    void fitOperator(jit::Node& node) const
    {
        const std::string_view op = node.kind().toUnqualString();
        const std::vector<c10::Argument>& formals = node.schema().arguments();
        const jit::WithInsertPoint before(&node);
        const bool hasWeight = std::ranges::any_of(
            node.inputs(), [&](const jit::Value* input) { return castOf(input) != nullptr; });
        for (size_t i = 0; i < std::min(formals.size(), node.inputs().size()); ++i) {
            jit::Value* input = node.input(i);
            const c10::IValue constant = jit::toIValue(input).value_or(c10::IValue());
            if (constant.isInt() && formals[i].name() == "dtype"
                && at::isReducedFloatingType(constant.toScalarType()))
                node.replaceInput(i, m_graph.insertConstant(m_dtype));
            else if (constant.isDouble())
                node.replaceInput(
                    i, m_graph.insertConstant(fittedConstant(op, constant.toDouble(), m_dtype)));
            else if (!holdsTensors(input->type()) || castOf(input) != nullptr)
                continue;
            else if (hasTrait(op, Trait::NeedsOneType)
                     || (hasTrait(op, Trait::FollowsFirstType) && hasWeight))
                convertInput(node, i, m_graph.insertConstant(m_dtype));
            else if (hasTrait(op, Trait::FollowsFirstType) && i > 0
                     && formals[i].type()->cast<c10::TensorType>())
                convertInput(node, i, m_graph.insert(c10::prim::dtype, {node.input(0)}));
        }
    }

    /// Results go back to the dtype that the first argument came in, if that is floating.
    void convertAtBorder() const
    {
        const auto arguments = m_graph.inputs().slice(1);
        const auto* first = std::ranges::find_if(arguments, [](const jit::Value* argument) {
            return argument->hasUses() && argument->type()->cast<c10::TensorType>();
        });
        {
            const jit::WithInsertPoint start(*m_graph.nodes().begin());
            jit::Value* inner = m_graph.insertConstant(m_dtype);
            for (jit::Value* argument : arguments)
                convertUses(argument, inner);
        }
        if (m_method.path.empty() && m_rewrite.widensInputs())
            return;
        jit::Value* outer = m_graph.insertConstant(outerType(m_method.path));
        if (first != arguments.end())
            outer = insertFloatingType(*first, outer);
        convertInput(*m_graph.return_node(), 0, outer);
    }

    const MethodGraph& m_method;
    jit::Graph& m_graph;
    const Rewrite& m_rewrite;
    const Archive& m_archive;
    at::ScalarType m_dtype;
};

} // namespace

void castMethod(MethodGraph& method, const std::string& name, const Rewrite& rewrite,
                const Archive& archive)
{
    Caster(method, rewrite, archive).run(isForward(name));
}

} // namespace moduscope::torchscript
