#include "model/formats/torchscript/taps.h"

#include "model/runtime/run_support.h"

#include <torch/csrc/jit/runtime/custom_operator.h>

namespace moduscope::torchscript {
namespace {

thread_local TapScope* currentScope = nullptr;

void passCheckpoint(jit::Stack& stack)
{
    currentScope->arguments = jit::pop(stack);
    currentScope->site = SiteId(jit::pop(stack).toInt());
    currentScope->observer.progress.throwIfCancelled();
    checkRecurrentSizes(currentScope->listing.sites[currentScope->site].op,
                        currentScope->arguments.toTupleRef().elements());
}

void passEntry(jit::Stack& stack)
{
    const c10::IValue values = jit::pop(stack);
    reportInput(currentScope->observer, SiteId(jit::pop(stack).toInt()), values);
}

void passTap(jit::Stack& stack)
{
    const c10::IValue values = jit::pop(stack);
    reportOutput(currentScope->observer, SiteId(jit::pop(stack).toInt()), values);
}

void insertOwnOperator(jit::Graph& graph, const char* name, SiteId site,
                       c10::ArrayRef<jit::Value*> values)
{
    // CONSERVATIVE gives them side effects, which keeps them in place.
    static const jit::RegisterOperators registration({
        jit::Operator("moduscope::checkpoint(int site, Any values) -> ()", passCheckpoint,
                      c10::AliasAnalysisKind::CONSERVATIVE),
        jit::Operator("moduscope::enter(int site, Any values) -> ()", passEntry,
                      c10::AliasAnalysisKind::CONSERVATIVE),
        jit::Operator("moduscope::tap(int site, Any values) -> ()", passTap,
                      c10::AliasAnalysisKind::CONSERVATIVE),
    });
    jit::Value* id = graph.insertConstant(site);
    jit::Value* tuple = graph.insertNode(graph.createTuple(values))->output();
    graph.insertNode(graph.create(c10::Symbol::fromQualString(name), {id, tuple}, 0));
}

} // namespace

void insertCheckpoint(jit::Graph& graph, SiteId site, c10::ArrayRef<jit::Value*> arguments)
{
    insertOwnOperator(graph, "moduscope::checkpoint", site, arguments);
}

void insertEntry(jit::Graph& graph, SiteId site, c10::ArrayRef<jit::Value*> values)
{
    insertOwnOperator(graph, "moduscope::enter", site, values);
}

void insertTap(jit::Graph& graph, SiteId site, c10::ArrayRef<jit::Value*> values)
{
    insertOwnOperator(graph, "moduscope::tap", site, values);
}

TapScope::TapScope(const Listing& sites, const Observer& watcher)
    : listing(sites)
    , observer(watcher)
{
    currentScope = this;
}

TapScope::~TapScope()
{
    currentScope = nullptr;
}

} // namespace moduscope::torchscript
