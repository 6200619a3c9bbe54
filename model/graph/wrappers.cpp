#include "model/graph/wrappers.h"
#include "model/graph/traits.h"

#include <map>
#include <tuple>

namespace moduscope {

bool isLibraryLeaf(std::string_view qualifiedType, bool hasChildren)
{
    // The last are the activations that Moduscope writes for want of a class in torch.nn.
    const bool isLibrary = qualifiedType.starts_with("torch.nn.")
        || qualifiedType.starts_with("torch.ao.nn.") || qualifiedType.starts_with("moduscope.");
    return isLibrary && !hasChildren && !qualifiedType.ends_with("Attention");
}

std::vector<Wrapper> findWrappers(const Listing& listing,
                                  const std::function<bool(const std::string& path)>& wanted)
{
    // The nth relu of one call is the nth relu of the module's next call: that is the reuse.
    std::map<std::pair<SiteId, std::string>, int> seenInCall;
    std::map<std::tuple<std::string, std::string, int>, size_t> known;
    std::vector<Wrapper> wrappers;
    for (SiteId id = 0; id < std::ssize(listing.sites); ++id) {
        const Site& site = listing.sites[id];
        if (site.isCall() || !wanted(site.path))
            continue;
        const int occurrence = seenInCall[{site.caller, site.op}]++;
        const auto [entry, isNew] =
            known.emplace(std::tuple(site.path, site.op, occurrence), wrappers.size());
        if (isNew) {
            const auto kind =
                hasTrait(site.op, Trait::Reshape) ? ModuleKind::Reshape : ModuleKind::Function;
            wrappers.push_back({site.path, {}, {.kind = kind, .op = site.op}});
        }
        wrappers[entry->second].module.sites.push_back(id);
    }

    int index = 0;
    for (const ModuleKind kind : {ModuleKind::Function, ModuleKind::Reshape}) {
        for (Wrapper& wrapper : wrappers) {
            if (wrapper.module.kind == kind)
                wrapper.name = concat("wrap_fn_", wrapper.module.op, '_', index++);
        }
    }
    return wrappers;
}

} // namespace moduscope
