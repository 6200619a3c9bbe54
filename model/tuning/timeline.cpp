#include "model/tuning/timeline.h"

#include "model/graph/program.h"

#include <algorithm>
#include <numeric>

namespace moduscope {

Timeline::Timeline(const Network& network)
    : firstUses(network.tensorCount(), never)
{
    const std::vector<Site>& sites = network.program().listing().sites;
    const Outline& outline = network.outline();
    ends.resize(sites.size());
    std::iota(ends.begin(), ends.end(), 0);
    for (auto site = SiteId(sites.size()) - 1; site >= 0; --site) {
        ends[sites[site].caller] = std::max(ends[sites[site].caller], ends[site]);
        for (const std::string& name : sites[site].weights) {
            if (const auto id = outline.findTensor(name))
                firstUses[*id] = site;
        }
    }
    for (const Outline::TensorName& name : outline.tensorNames()) {
        size_t owner = name.owner;
        while (owner != 0 && outline.nodes()[owner].module->sites.empty())
            owner = outline.nodes()[owner].parent;
        if (firstUses[name.tensor] == never && owner != 0)
            firstUses[name.tensor] = outline.nodes()[owner].module->sites.front();
    }
}

} // namespace moduscope
