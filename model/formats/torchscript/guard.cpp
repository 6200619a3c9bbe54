#include "model/formats/torchscript/guard.h"

#include "model/base/limits.h"
#include "model/base/stop_scope.h"
#include "model/formats/torchscript/nodes.h"

#include <c10/util/ScopeExit.h>
#include <torch/csrc/jit/api/function_impl.h>
#include <torch/csrc/jit/passes/inliner.h>
#include <torch/csrc/jit/runtime/custom_operator.h>

namespace moduscope::torchscript {
namespace {

void poll(jit::Stack& /*stack*/)
{
    StopScope::progress().throwIfCancelled();
}

void guardLoops(jit::Graph& graph)
{
    // CONSERVATIVE gives it side effects, which keeps it in place.
    static const jit::RegisterOperators registration(
        {jit::Operator("moduscope::poll() -> ()", poll, c10::AliasAnalysisKind::CONSERVATIVE)});
    // A function that was called would run its own graph, which has no guards.
    jit::Inline(graph);
    forEachNode(*graph.block(), [&](jit::Node& node) {
        if (node.kind() == c10::prim::Loop)
            node.blocks().front()->prependNode(
                graph.create(c10::Symbol::fromQualString("moduscope::poll"), 0));
        if (node.hasAttribute(c10::attr::Subgraph)) {
            node.g_(c10::attr::Subgraph, node.g(c10::attr::Subgraph)->copy());
            guardLoops(*node.g(c10::attr::Subgraph));
        }
    });
}

/// Null unless the node is a call of a script that is known before it runs.
jit::GraphFunction* calleeOf(jit::Node& node)
{
    if (node.kind() == c10::prim::CallFunction)
        return jit::tryToGraphFunction(&node);
    const auto type = node.kind() == c10::prim::CallMethod
        ? node.input(0)->type()->cast<c10::ClassType>()
        : nullptr;
    if (!type)
        return nullptr;
    const std::string& name = node.s(c10::attr::name);
    jit::Function* hook = type->findHook(name);
    jit::Function* method = hook != nullptr ? hook : type->findMethod(name);
    return method != nullptr ? jit::tryToGraphFunction(*method) : nullptr;
}

/// Shares the method's graph, and runs a guarded copy of it.
class GuardedMethod : public jit::GraphFunction {
public:
    explicit GuardedMethod(jit::GraphFunction& method)
        : GraphFunction(method.qualname(), method.graph(), nullptr)
    {
        GraphFunction::setSchema(method.getSchema());
    }

    void run(jit::Stack& stack) override
    {
        // Calls through an interface can recurse.
        thread_local int depth = 0;
        const auto leave = c10::make_scope_exit([] { --depth; });
        if (++depth > limit::depth)
            fail("its calls are nested more than ", limit::depth, " deep");
        poll(stack);
        runGuarded(code(), stack);
    }

    using GraphFunction::call;
    bool call(jit::Stack& stack, std::optional<size_t> /*bailOut*/,
              c10::function_ref<void(const jit::Code&)> /*enter*/) override
    {
        run(stack);
        return false;
    }

private:
    const jit::Code& code()
    {
        const std::scoped_lock lock(m_mutex);
        if (!m_code)
            m_code = compileGuarded(graph()->copy(), name());
        return *m_code;
    }

    std::mutex m_mutex;
    std::optional<jit::Code> m_code;
};

} // namespace

jit::Code compileGuarded(const std::shared_ptr<jit::Graph>& graph, const std::string& name)
{
    guardLoops(*graph);
    return jit::Code(graph, name);
}

void runGuarded(const jit::Code& code, jit::Stack& stack)
{
    const jit::GraphOptimizerEnabledGuard unoptimised(false);
    try {
        jit::InterpreterState(code, [](const std::function<void()>& task) { task(); }).run(stack);
    } catch (const std::exception&) {
        poll(stack); // the interpreter wraps whatever a node throws, Cancelled too
        throw;
    }
}

void GuardedUnit::guardNewMethods()
{
    const std::vector<jit::Function*> functions = get_functions();
    for (; m_seen < functions.size(); ++m_seen) {
        jit::Function* function = functions[m_seen];
        inlinedSize(jit::toGraphFunction(*function));
        const c10::ClassTypePtr type = get_class(c10::QualifiedName(function->qualname().prefix()));
        if (!type || type->findMethod(function->name()) != function)
            continue;
        // All at once, which keeps their order.
        for (jit::Function* method : std::vector(type->methods())) {
            m_guards.push_back(std::make_unique<GuardedMethod>(jit::toGraphFunction(*method)));
            type->unsafeRemoveMethod(method->name());
            type->addMethod(m_guards.back().get());
        }
    }
}

int64_t GuardedUnit::inlinedSize(jit::GraphFunction& function)
{
    const auto [known, isNew] = m_sizes.emplace(function.graph().get(), -1);
    int64_t& size = known->second;
    if (isNew)
        size = inlinedSize(*function.graph()->block());
    if (size < 0)
        fail("its function ", function.name(), " calls itself");
    return size;
}

int64_t GuardedUnit::inlinedSize(jit::Block& block)
{
    int64_t size = 0;
    forEachNode(block, [&](jit::Node& node) {
        if (jit::GraphFunction* callee = calleeOf(node))
            size += inlinedSize(*callee);
        if (node.hasAttribute(c10::attr::Subgraph))
            size += inlinedSize(*node.g(c10::attr::Subgraph)->block());
        checkLimit(++size, limit::scriptOperations, "operations once calls are inlined",
                   "its code");
    });
    return size;
}

} // namespace moduscope::torchscript
