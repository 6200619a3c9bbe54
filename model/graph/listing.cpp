#include "model/graph/listing.h"
#include "model/graph/traits.h"

#include <set>

namespace moduscope {
SiteId Listing::addCall(std::string path, SiteId caller, std::string qualifiedType)
{
    sites.push_back(
        {.path = std::move(path), .caller = caller, .qualifiedType = std::move(qualifiedType)});
    return SiteId(sites.size()) - 1;
}

SiteId Listing::addOperator(std::string_view name, SiteId caller)
{
    Site site{.path = sites.at(caller).path, .caller = caller};
    if (name.size() > 4 && name.starts_with("__") && name.ends_with("__")) {
        name = name.substr(2, name.size() - 4);
        static const std::set<std::string_view> augmented = {"iand", "ior", "ixor", "ilshift",
                                                             "irshift"};
        site.inPlace = augmented.contains(name);
        name.remove_prefix(site.inPlace ? 1 : 0);
    } else if (name.size() > 1 && name.ends_with('_')) {
        site.inPlace = true;
        name.remove_suffix(1);
    }
    site.op = name.empty() ? "unnamed" : name;
    sites.push_back(std::move(site));
    return SiteId(sites.size()) - 1;
}

bool Listing::isWithin(SiteId site, SiteId call) const
{
    while (site > call)
        site = sites[site].caller;
    return site == call;
}

const std::string& Listing::currentOperator(SiteId site) const
{
    const std::string* op = &sites[site].op;
    for (SiteId at = site; at != 0; at = sites[at].caller) {
        if (const auto found = replacements.find(at); found != replacements.end())
            op = &found->second;
    }
    return *op;
}

std::vector<SiteId> Listing::operatorsOf(SiteId call) const
{
    std::vector<SiteId> operators;
    for (SiteId id = call + 1; id < std::ssize(sites) && isWithin(id, call); ++id) {
        if (!sites[id].isCall())
            operators.push_back(id);
    }
    return operators;
}

Strings Listing::runWarnings(bool followsModeSteps) const
{
    if (!recordedInTraining)
        return {};
    if (!trainingModules.empty()) {
        return {followsModeSteps ? "A mode step has switched on train mode, so outputs depend on "
                                   "the batch and on chance."
                                 : "A mode step has switched on train mode. This ran as in eval "
                                   "mode all the same, with dropout off and running statistics."};
    }
    Strings warnings = {"The model was saved in train mode. It runs as in eval mode, with dropout "
                        "off and running statistics."};
    for (const Site& site : sites) {
        if (hasTrait(site.op, Trait::Random) && !inputs.empty() && inputs.front().recordedShape) {
            warnings.push_back(concat("Random operators such as ", site.op, " in ",
                                      inQuotes(site.path),
                                      " cannot be switched off, so results "
                                      "vary. Save the model after calling eval()."));
            break;
        }
    }
    return warnings;
}

bool returnsSwapped(const Site& call, std::string_view lastOperator)
{
    // With batch_first the attention weights are ready before the output's last transpose.
    return call.qualifiedType == "torch.nn.modules.activation.MultiheadAttention"
        && lastOperator == "transpose";
}

} // namespace moduscope
