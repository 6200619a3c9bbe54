#pragma once

// LibTorch cannot interrupt a script. These make every loop and call ask the StopScope of its
// thread, without changing the graphs that an export writes.

#include "model/formats/torchscript/archive.h"

#include <torch/csrc/jit/ir/ir.h>
#include <torch/csrc/jit/runtime/interpreter.h>

namespace moduscope::torchscript {

/// Compiles a graph, which it changes, so that runGuarded() can be cancelled.
jit::Code compileGuarded(const std::shared_ptr<jit::Graph>& graph, const std::string& name);

/// Runs it with the plain interpreter, and its forks too on this thread.
void runGuarded(const jit::Code& code, jit::Stack& stack);

/// Owns classes whose methods run in that way whoever calls them: the unpickler (`__setstate__`),
/// an export (`__getstate__`), `with`, `sorted`, or a call through an interface.
class GuardedUnit : public jit::CompilationUnit {
public:
    /// For the classes defined since the last call. Throws Error for a function that would be too
    /// large with its calls inlined.
    void guardNewMethods();

private:
    int64_t inlinedSize(jit::GraphFunction& function);
    int64_t inlinedSize(jit::Block& block);

    size_t m_seen = 0;
    std::vector<std::unique_ptr<jit::Function>> m_guards;
    std::unordered_map<const jit::Graph*, int64_t> m_sizes;
};

} // namespace moduscope::torchscript
