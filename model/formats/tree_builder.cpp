#include "model/formats/tree_builder.h"

#include "model/base/error.h"
#include "model/core/torch_types.h"
#include "model/graph/program.h"
#include "model/graph/wrappers.h"

#include <c10/util/hash.h>

#include <algorithm>

namespace moduscope {

TreeBuilder::TreeBuilder()
    : m_drafts(1)
    , m_draftByPath{{"", 0}}
{
}

size_t TreeBuilder::draftAt(const std::string& path)
{
    if (const auto found = m_draftByPath.find(path); found != m_draftByPath.end())
        return found->second;
    if (std::ranges::count(path, '.') >= limit::depth)
        fail("its modules are nested more than ", limit::depth, " deep");
    checkLimit(std::ssize(m_drafts), limit::modules, "modules");
    m_nameBytes.spend(std::ssize(path));
    const size_t parent = draftAt(std::string(parentPath(path)));
    const size_t index = m_drafts.size();
    m_drafts.push_back({.name = std::string(lastComponent(path)), .parent = parent});
    m_drafts[parent].children.push_back(index);
    m_draftByPath.emplace(path, index);
    return index;
}

void TreeBuilder::addModule(const std::string& path, const std::string& qualifiedType)
{
    Module& module = m_drafts[draftAt(path)].module;
    if (module.qualifiedType.empty())
        module.qualifiedType = qualifiedType;
}

void TreeBuilder::describeModule(const std::string& path, std::string qualifiedType,
                                 std::vector<Setting> settings)
{
    m_descriptions[path] = {.qualifiedType = std::move(qualifiedType),
                            .settings = std::move(settings)};
}

void TreeBuilder::applyDescriptions()
{
    for (auto& [path, description] : m_descriptions) {
        const auto found = m_draftByPath.find(path);
        if (found == m_draftByPath.end())
            continue;
        Module& module = m_drafts[found->second].module;
        if (module.qualifiedType.empty() || module.type() == description.type()) {
            module.qualifiedType = std::move(description.qualifiedType);
            module.settings = std::move(description.settings);
        }
    }
}

TensorId TreeBuilder::idOf(TensorEntry entry)
{
    const at::Tensor& value = entry.value.torch();
    const size_t view = value.has_storage() && value.numel() > 0
        ? c10::get_hash(value.const_data_ptr(), value.sizes(), value.strides())
        : c10::get_hash(value.unsafeGetTensorImpl());
    for (auto [at, end] = m_tensorsByView.equal_range(view); at != end; ++at) {
        const TensorEntry& known = m_tensors[at->second];
        if (known.kind == entry.kind && viewIdentity(known.value.torch()) == viewIdentity(value))
            return at->second;
    }
    m_tensors.push_back(std::move(entry));
    return m_tensorsByView.emplace(view, m_tensors.size() - 1)->second;
}

void TreeBuilder::addTensor(const std::string& name, TensorEntry entry)
{
    m_elements.spend(entry.value.elementCount());
    const size_t owner = draftAt(std::string(parentPath(name)));
    m_drafts[owner].module.tensors.push_back(
        {std::string(lastComponent(name)), idOf(std::move(entry))});
}

void TreeBuilder::addSites(const Listing& listing)
{
    for (SiteId id = 0; id < std::ssize(listing.sites); ++id) {
        const Site& site = listing.sites[id];
        if (!site.isCall())
            continue;
        addModule(site.path, site.qualifiedType);
        size_t index = draftAt(site.path);
        m_drafts[index].module.sites.push_back(id);
        for (; !m_drafts[index].firstSite; index = m_drafts[index].parent)
            m_drafts[index].firstSite = id;
    }

    const auto wantsWrappers = [&](const std::string& path) {
        const Draft& draft = m_drafts[draftAt(path)];
        const auto isLayer = [&](size_t child) { return !isAdapterName(m_drafts[child].name); };
        return !isLibraryLeaf(draft.module.qualifiedType,
                              std::ranges::any_of(draft.children, isLayer));
    };
    for (Wrapper& wrapper : findWrappers(listing, wantsWrappers)) {
        while (m_draftByPath.contains(joinPath(wrapper.parent, wrapper.name)))
            wrapper.name += '_'; // the model has a module of that very name
        const size_t index = draftAt(joinPath(wrapper.parent, wrapper.name));
        const SiteId start = wrapper.module.sites.front();
        m_drafts[index].firstSite = start;
        m_drafts[index].module = std::move(wrapper.module);

        // Modules keep their order; a wrapper follows the last sibling that ran before it.
        auto& siblings = m_drafts[m_drafts[index].parent].children;
        const auto earlier = std::find_if(siblings.rbegin(), siblings.rend(), [&](size_t sibling) {
            return m_drafts[sibling].firstSite.value_or(start) < start;
        });
        std::rotate(earlier.base(), siblings.end() - 1, siblings.end());
    }
}

ModulePtr TreeBuilder::finish(size_t index)
{
    Draft& draft = m_drafts[index];
    std::ranges::stable_sort(draft.module.tensors, {},
                             [&](const Module::Slot& slot) { return m_tensors[slot.tensor].kind; });
    for (const size_t child : draft.children)
        draft.module.children.push_back({m_drafts[child].name, finish(child)});
    return share(std::move(draft.module));
}

Network TreeBuilder::build(std::shared_ptr<const Program> program, Origin origin) &&
{
    if (program) {
        addSites(program->listing());
        origin.obstacle = program->listing().obstacle;
    }
    applyDescriptions();
    const ModulePtr root = finish(0);
    return {root, std::move(m_tensors), std::move(program), std::move(origin)};
}

} // namespace moduscope
