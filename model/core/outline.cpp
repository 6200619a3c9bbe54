#include "model/core/outline.h"

#include "model/base/text.h"

namespace moduscope {

Outline::Outline(const ModulePtr& root)
{
    add({}, root, 0);
}

void Outline::add(std::string path, const ModulePtr& module, size_t parent)
{
    const size_t index = m_nodes.size();
    m_nodeByPath.emplace(path, index);
    m_nodes.push_back({std::move(path), module, parent, 0, m_tensorNames.size(), 0});
    for (const Module::Slot& slot : module->tensors) {
        std::string name = joinPath(m_nodes[index].path, slot.name);
        m_tensorByName.emplace(name, slot.tensor);
        m_namesByTensor[slot.tensor].push_back(m_tensorNames.size());
        m_tensorNames.push_back({std::move(name), slot.tensor, index});
    }
    for (const Module::Child& child : module->children)
        add(joinPath(m_nodes[index].path, child.name), child.module, index);
    m_nodes[index].end = m_nodes.size();
    m_nodes[index].tensorsEnd = m_tensorNames.size();
}

std::optional<size_t> Outline::findNode(const std::string& path) const
{
    const auto found = m_nodeByPath.find(path);
    return found == m_nodeByPath.end() ? std::nullopt : std::optional(found->second);
}

std::optional<TensorId> Outline::findTensor(const std::string& name) const
{
    const auto found = m_tensorByName.find(name);
    return found == m_tensorByName.end() ? std::nullopt : std::optional(found->second);
}

Strings Outline::namesOf(TensorId tensor) const
{
    Strings names;
    if (const auto found = m_namesByTensor.find(tensor); found != m_namesByTensor.end()) {
        for (const size_t index : found->second)
            names.push_back(m_tensorNames[index].name);
    }
    return names;
}

std::vector<std::string> Outline::aliasesOf(const std::string& name) const
{
    std::vector<std::string> aliases = namesOf(m_tensorByName.at(name));
    std::erase(aliases, name);
    return aliases;
}

std::string describePath(const std::string& path)
{
    return path.empty() ? "the model" : path;
}

} // namespace moduscope
