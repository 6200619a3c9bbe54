#include "model/formats/pt2/weight_uses.h"

#include <algorithm>

namespace moduscope::pt2 {
namespace {

/// Highest for the module's own tensor, then for those below it, then by the ancestors in common.
size_t nearness(const std::string& tensor, const std::string& module)
{
    const Strings owner = split(parentPath(tensor), '.');
    const Strings reader = split(module, '.');
    const size_t common = std::ranges::mismatch(owner, reader).in1 - owner.begin();
    return 2 * common + (owner == reader ? 1 : 0);
}

/// `tensors` has the network's name for each value that is a weight.
void noteWeights(const Json& graph, const Renames& tensors, Listing& listing)
{
    for (const Json& node : listAt(graph, "nodes")) {
        for (const std::string& value : inputTensors(node)) {
            if (const auto found = tensors.find(value);
                found != tensors.end() && node.contains(siteKey))
                listing.sites[node.at(siteKey).get<SiteId>()].weights.push_back(found->second);
        }
        Renames inner;
        for (const auto& [outer, name] : passedTensors(node)) {
            if (const auto found = tensors.find(outer); found != tensors.end())
                inner[name] = found->second;
        }
        forEachSubgraph(node, [&](const Json& subgraph) { noteWeights(subgraph, inner, listing); });
    }
}

} // namespace

void attributeWeights(Json& graphModule, const std::map<std::string, std::string>& views,
                      Listing& listing)
{
    const Renames values = weightValues(graphModule);
    Renames tensors;
    std::map<std::string, Strings> namesByView;
    for (const auto& [name, value] : values) {
        tensors[value] = name;
        if (views.contains(name))
            namesByView[views.at(name)].push_back(name);
    }

    for (Json& node : graphModule.at("graph").at("nodes")) {
        Renames renames;
        for (const std::string& value : node.contains(callKey) ? inputTensors(node) : Strings()) {
            const auto read = tensors.find(value);
            if (read == tensors.end() || !views.contains(read->second))
                continue;
            const std::string& module = listing.sites[node.at(callKey).get<SiteId>()].path;
            std::string best = read->second;
            for (const std::string& alias : namesByView.at(views.at(best)))
                best = nearness(alias, module) > nearness(best, module) ? alias : best;
            if (best != read->second)
                renames[value] = values.at(best);
        }
        renameTensors(node.at("inputs"), renames);
    }
    noteWeights(graphModule.at("graph"), tensors, listing);
}

} // namespace moduscope::pt2
