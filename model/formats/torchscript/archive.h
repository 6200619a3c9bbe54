#pragma once

#include "model/graph/program.h"

#include <torch/csrc/jit/api/module.h>

#include <mutex>

namespace moduscope::torchscript {

namespace jit = torch::jit;

/// What an edit applies to: a node in the methods of one instance, or the whole instance.
struct Location {
    std::string instance;
    /// The node's mark; 0 for the instance itself.
    int64_t node = 0;

    auto operator<=>(const Location&) const = default;
};

/// Attributes by which nodes are known through every copy and rewrite. Each node of the file has
/// a mark. Where several stand in for one, the last has its mark, and the others have it as `part`.
inline const c10::Symbol markKey = c10::Symbol::attr("moduscope_mark");
inline const c10::Symbol partKey = c10::Symbol::attr("moduscope_part");

/// 0 for a node that a rewrite has added.
int64_t markOf(const jit::Node& node, c10::Symbol key = markKey);

/// Method graphs with free functions inlined and constant branches folded, so that a call of
/// `F.relu` is one node, and with marks. Calls of other modules stay.
class Bodies {
public:
    /// The graph must not be changed.
    std::shared_ptr<jit::Graph> of(jit::Function& method);
    /// Notes that a new method's graph is a changed copy of a body, and so is one itself.
    static void adopt(jit::Graph& graph);

    /// JIT graphs fill caches even when they are only read, so all use of them holds this.
    std::mutex mutex;

private:
    std::unordered_map<const jit::Function*, std::shared_ptr<jit::Graph>> m_graphs;
    int64_t m_marks = 0;
};

/// Tracing reads a tied tensor under one name, and passes it to the other modules as an argument.
struct BorrowedTensor {
    size_t argument = 0;
    /// Its name in the module that runs the operator.
    std::string name;
};

/// A loaded TorchScript file. A rewrite makes a copy with another module.
struct Archive {
    jit::Module module;
    /// As loaded. It owns the classes that `module` has kept.
    jit::Module original;
    /// How many classes rewrites have made.
    size_t newClasses = 0;
    Listing listing;
    /// By site.
    std::vector<Location> locations;
    /// The sites of an operator's or a call's node within a module call, in order.
    std::map<std::pair<SiteId, Location>, std::vector<SiteId>> sites;
    /// By operator. The first rewrite makes each read its own.
    std::multimap<Location, BorrowedTensor> borrowed;
    /// The arguments of `forward`, with placeholders where Listing::inputs go.
    std::vector<c10::IValue> argumentTemplates;
    /// The shapes and types that a traced model was traced with; empty for a scripted one.
    std::vector<c10::IValue> tracedInputs;
    /// A name for each parameter and buffer, by viewIdentity().
    std::unordered_map<std::string, std::string> tensorNames;
    ExtraFiles extraFiles;

    std::shared_ptr<Bodies> bodies = std::make_shared<Bodies>();
};

/// "torch.nn.modules.conv.Conv2d", without what TorchScript adds to class names.
std::string qualifiedTypeOf(const c10::ClassType& type);

/// `forward`, and the `forward1` or `forward__0` of a module traced twice or overloaded.
bool isForward(const std::string& method);

} // namespace moduscope::torchscript
