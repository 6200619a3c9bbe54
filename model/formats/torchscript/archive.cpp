#include "model/formats/torchscript/archive.h"

#include "model/formats/script_names.h"
#include "model/formats/torchscript/nodes.h"

#include <torch/csrc/jit/api/function_impl.h>
#include <torch/csrc/jit/ir/ir.h>
#include <torch/csrc/jit/passes/constant_propagation.h>
#include <torch/csrc/jit/passes/dead_code_elimination.h>
#include <torch/csrc/jit/passes/inliner.h>

namespace moduscope::torchscript {
namespace {

void inlineFunctions(jit::Block& block, Bodies& bodies)
{
    for (auto at = block.nodes().begin(); at != block.nodes().end();) {
        jit::Node* node = *at++;
        for (jit::Block* nested : node->blocks())
            inlineFunctions(*nested, bodies);
        if (node->kind() != c10::prim::CallFunction)
            continue;
        if (jit::GraphFunction* function = jit::tryToGraphFunction(node)) {
            node->removeInput(0);
            jit::inlineCallTo(node, function, bodies.of(*function).get());
        }
    }
}

} // namespace

int64_t markOf(const jit::Node& node, c10::Symbol key)
{
    return node.hasAttribute(key) ? node.i(key) : 0;
}

void Bodies::adopt(jit::Graph& graph)
{
    graph.return_node()->i_(markKey, -1);
}

std::shared_ptr<jit::Graph> Bodies::of(jit::Function& method)
{
    if (auto own = jit::toGraphFunction(method).graph(); markOf(*own->return_node()) != 0)
        return own;
    if (const auto found = m_graphs.find(&method); found != m_graphs.end())
        return found->second;
    std::shared_ptr<jit::Graph> graph = jit::toGraphFunction(method).graph()->copy();
    inlineFunctions(*graph->block(), *this);
    jit::ConstantPropagationImmutableTypes(graph);
    jit::EliminateDeadCode(graph);
    forEachNode(*graph->block(), [&](jit::Node& node) {
        if (node.kind() != c10::prim::Constant)
            node.i_(markKey, ++m_marks);
    });
    return m_graphs[&method] = std::move(graph);
}

std::string qualifiedTypeOf(const c10::ClassType& type)
{
    return unmangled(type.name().value().qualifiedName());
}

bool isForward(const std::string& method)
{
    constexpr std::string_view name = "forward";
    return method.starts_with(name)
        && method.find_first_not_of("_0123456789", name.size()) == std::string::npos;
}

} // namespace moduscope::torchscript
