#pragma once

#include "model/core/module.h"

#include <optional>
#include <unordered_map>

namespace moduscope {

/// A module tree laid out flat, parent first, with full names. A subtree is a range of indices.
class Outline {
public:
    struct Node {
        std::string path;
        ModulePtr module;
        /// The root is its own parent.
        size_t parent = 0;
        /// One past the last descendant.
        size_t end = 0;
        /// The node's own tensors start here in tensorNames(); its subtree's end at `tensorsEnd`.
        size_t tensorsBegin = 0;
        size_t tensorsEnd = 0;
    };
    struct TensorName {
        std::string name;
        TensorId tensor = 0;
        size_t owner = 0;
    };

    explicit Outline(const ModulePtr& root);

    const std::vector<Node>& nodes() const { return m_nodes; }
    /// Every name of every tensor, so a tied tensor is here more than once.
    const std::vector<TensorName>& tensorNames() const { return m_tensorNames; }

    std::optional<size_t> findNode(const std::string& path) const;
    std::optional<TensorId> findTensor(const std::string& name) const;
    std::vector<std::string> namesOf(TensorId tensor) const;
    /// The other names of a tied tensor.
    std::vector<std::string> aliasesOf(const std::string& name) const;

private:
    void add(std::string path, const ModulePtr& module, size_t parent);

    std::vector<Node> m_nodes;
    std::vector<TensorName> m_tensorNames;
    std::unordered_map<std::string, size_t> m_nodeByPath;
    std::unordered_map<std::string, TensorId> m_tensorByName;
    std::unordered_map<TensorId, std::vector<size_t>> m_namesByTensor;
};

/// A path for people to read: the root's, which is empty, becomes "the model".
std::string describePath(const std::string& path);

} // namespace moduscope
