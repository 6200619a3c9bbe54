#include "model/transforms/surgery.h"

#include "model/core/traversal.h"
#include "model/graph/program.h"

#include <algorithm>

namespace moduscope {

Snippet passingOn(size_t input)
{
    Snippet snippet;
    snippet.add("alias", {}, {{"self", Snippet::Input{input}}});
    return snippet;
}

Surgery::Surgery(Network& network)
    : m_network(network)
    , m_before(network)
{
}

Module& Surgery::module(const std::string& path)
{
    return m_modules.try_emplace(path, *m_before.module(path)).first->second;
}

void Surgery::setTensor(const std::string& name, TensorEntry entry)
{
    Module& owner = module(std::string(parentPath(name)));
    const auto old = m_before.outline().findTensor(name);
    // What `extra_repr()` said names sizes and biases.
    if (!old || m_before.tensor(*old).value.shape() != entry.value.shape())
        std::erase_if(owner.settings, [](const Setting& setting) { return setting.name.empty(); });

    const Module::Slot slot{std::string(lastComponent(name)),
                            m_network.addTensor(std::move(entry))};
    if (old) {
        *std::ranges::find(owner.tensors, slot.name, &Module::Slot::name) = slot;
        return;
    }
    const auto isBuffer = [&](const Module::Slot& other) {
        return !m_network.tensor(other.tensor).isParameter();
    };
    owner.tensors.insert(std::ranges::find_if(owner.tensors, isBuffer), slot);
}

void Surgery::removeTensor(const std::string& name)
{
    Module& owner = module(std::string(parentPath(name)));
    std::erase_if(owner.settings, [](const Setting& setting) { return setting.name.empty(); });
    std::erase_if(owner.tensors,
                  [&](const Module::Slot& slot) { return slot.name == lastComponent(name); });
}

void Surgery::bypass(const std::string& path, size_t input)
{
    const std::string identity = "torch.nn.modules.linear.Identity";
    Module& target = module(path);
    for (const SiteId site : target.sites)
        rewrite.edits.push_back({site, passingOn(input), identity});
    target = target.isWrapper() ? Module{.kind = target.kind, .op = "alias", .sites = target.sites}
                                : Module{.qualifiedType = identity, .sites = target.sites};
}

void Surgery::finish()
{
    map(m_network, [&](const Visit& at) {
        const auto changed = m_modules.find(at.path());
        return changed == m_modules.end() ? at.module : share(changed->second);
    });
    if (!m_network.hasProgram())
        return;
    rewrite.noteChanges(m_before, m_network);
    rewriteProgram(m_network, rewrite);
}

} // namespace moduscope
