#pragma once

#include "model/formats/torchscript/archive.h"

namespace moduscope::torchscript {

/// A copy of a method's body while it is changed.
struct MethodGraph {
    jit::Graph& graph;
    /// Of the instance.
    std::string path;
    /// The full name of `self` and of each value read from it, at any depth.
    std::unordered_map<const jit::Value*, std::string> names;

    /// Null for a value that is no attribute.
    const std::string* nameOf(const jit::Value* value) const;
    /// Reads a tensor of the instance or of a submodule, at the insertion point.
    jit::Value* insertTensor(const std::string& name) const;
};

/// Makes the methods of the classes that one rewrite creates. A module's children come first.
class MethodEditor {
public:
    struct Method {
        std::shared_ptr<jit::Graph> graph;
        std::vector<c10::Argument> arguments;
    };

    MethodEditor(const Archive& archive, const Rewrite& rewrite);

    const GraphEdit* editAt(const Location& location) const;

    /// `method` for the instance at `path`, whose class is now `type`.
    Method edit(jit::Function& method, const c10::ClassTypePtr& type, const std::string& path);
    /// Likewise, with a snippet for its body.
    Method replace(jit::Function& method, const c10::ClassTypePtr& type, const std::string& path,
                   const GraphEdit& edit);

private:
    void editNode(jit::Node& node, MethodGraph& method) const;
    void editArguments(jit::Node& node, const Location& location, MethodGraph& method) const;
    void editAttribute(jit::Node& node, MethodGraph& method) const;
    void setMode(MethodGraph& method) const;
    /// Takes away the arguments that only carried a borrowed tensor.
    Method finish(jit::Function& original, std::shared_ptr<jit::Graph> graph,
                  const std::string& path);

    const Archive& m_archive;
    const Rewrite& m_rewrite;
    std::map<Location, const GraphEdit*> m_edits;
    std::map<Location, std::string> m_biases;
    std::map<std::pair<Location, size_t>, const Snippet*> m_operands;
    std::multimap<Location, Rewrite::Size> m_sizes;
    /// By instance and method, the positions of the arguments that went, last first.
    std::map<std::pair<std::string, std::string>, std::vector<size_t>> m_erased;
};

} // namespace moduscope::torchscript
