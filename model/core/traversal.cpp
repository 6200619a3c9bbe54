#include "model/core/traversal.h"

#include "model/base/error.h"

#include <algorithm>

namespace moduscope {
namespace {

using Replacements = std::unordered_map<const Module*, ModulePtr>;

/// `module` with the replacements made at any depth; itself if none applies.
ModulePtr substitute(const ModulePtr& module, const Replacements& replacements)
{
    std::optional<Module> copy;
    for (size_t i = 0; i < module->children.size(); ++i) {
        const ModulePtr& child = module->children[i].module;
        const auto found = replacements.find(child.get());
        ModulePtr next =
            found != replacements.end() ? found->second : substitute(child, replacements);
        if (next == child)
            continue;
        if (!copy)
            copy = *module;
        copy->children[i].module = std::move(next);
    }
    return copy ? share(std::move(*copy)) : module;
}

class Mapper {
public:
    Mapper(const Network& network, const std::function<ModulePtr(const Visit&)>& function,
           bool leafOnly)
        : m_network(network)
        , m_function(function)
        , m_leafOnly(leafOnly)
    {
    }

    ModulePtr visit(const Visit& at)
    {
        if (const auto seen = m_done.find(at.module.get()); seen != m_done.end())
            return seen->second;
        const bool skipped = m_leafOnly && !m_network.ownsParameters(*at.module);
        const ModulePtr result = skipped ? at.module : m_function(at);
        if (!result)
            fail("the map function returned no module for ", describePath(at.path()));

        Replacements children;
        const std::string path = at.path();
        size_t index = 0;
        for (const Module::Child& child : at.module->children)
            children[child.module.get()] = visit({child.module, index++, child.name, path});
        return m_done[at.module.get()] = substitute(result, children);
    }

private:
    const Network& m_network;
    const std::function<ModulePtr(const Visit&)>& m_function;
    bool m_leafOnly;
    Replacements m_done;
};

Visit visitOf(const Network& network, const std::string& path)
{
    Visit at{network.module(path), 0, std::string(lastComponent(path)),
             std::string(parentPath(path))};
    if (!path.empty()) {
        const auto& siblings = network.module(at.prefix)->children;
        at.index = std::ranges::find(siblings, at.name, &Module::Child::name) - siblings.begin();
    }
    return at;
}

} // namespace

void map(Network& network, const std::function<ModulePtr(const Visit&)>& function,
         const Traversal& traversal)
{
    const Visit start = visitOf(network, traversal.root);
    ModulePtr result = Mapper(network, function, traversal.leafOnly).visit(start);
    if (result != start.module)
        network.replaceModule(traversal.root, std::move(result));
}

void walk(const Network& network, const std::function<void(const Visit&)>& function,
          const Traversal& traversal)
{
    const std::function<ModulePtr(const Visit&)> look = [&](const Visit& at) {
        function(at);
        return at.module;
    };
    Mapper(network, look, traversal.leafOnly).visit(visitOf(network, traversal.root));
}

bool forall(const Network& network, const std::string& path,
            const std::function<bool(const Visit&)>& predicate, bool recurse)
{
    if (!recurse)
        return predicate(visitOf(network, path));
    bool holds = true;
    walk(network, [&](const Visit& at) { holds = holds && predicate(at); }, {.root = path});
    return holds;
}

} // namespace moduscope
