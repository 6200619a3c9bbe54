#pragma once

#include "model/program/program.h"

#include <torch/csrc/jit/api/module.h>

#include <mutex>

namespace moduscope::torchscript {

namespace jit = torch::jit;

/// What an edit applies to: a node in one method of one instance, or the whole instance.
struct Location {
    std::string instance;
    /// Of a graph from Bodies; null for the instance itself.
    const jit::Node* node = nullptr;

    bool operator<(const Location& other) const
    {
        return instance != other.instance ? instance < other.instance
                                          : std::less()(node, other.node);
    }
};
using Edits = std::map<Location, GraphEdit>;

/// Method graphs with free functions inlined and constant branches folded, so that a call of
/// `F.relu` is one node. Calls of other modules stay. The graphs are never changed afterwards.
class Bodies {
public:
    const std::shared_ptr<jit::Graph>& of(jit::Function& method);

private:
    std::unordered_map<const jit::Function*, std::shared_ptr<jit::Graph>> m_graphs;
};

/// A loaded TorchScript file. Shared by all edits of the program.
struct Archive {
    jit::Module module;
    Listing listing;
    /// By site.
    std::vector<Location> locations;
    /// The arguments of `forward`, with placeholders where Listing::inputs go.
    std::vector<c10::IValue> argumentTemplates;
    /// The shapes and types that a traced model was traced with; empty for a scripted one.
    std::vector<c10::IValue> tracedInputs;
    /// A name for each parameter and buffer, by viewIdentity().
    std::unordered_map<std::string, std::string> tensorNames;
    ExtraFiles extraFiles;

    /// JIT graphs fill caches even when they are only read, so all use of them holds this.
    mutable std::mutex graphMutex;
    mutable Bodies bodies;
};

/// "torch.nn.modules.conv.Conv2d", without what TorchScript adds to class names.
std::string qualifiedTypeOf(const c10::ClassType& type);

/// `forward`, and the `forward1` or `forward__0` of a module traced twice or overloaded.
bool isForward(const std::string& method);

} // namespace moduscope::torchscript
