#include "model/formats/pt2/sources.h"

#include <algorithm>

namespace moduscope::pt2 {
namespace {

using Origins = std::map<std::string, std::set<SiteId>>;

std::set<SiteId> originsOf(const Strings& names, Origins& origins)
{
    std::set<SiteId> all;
    for (const std::string& name : names)
        all.insert(origins[name].begin(), origins[name].end());
    return all;
}

/// `origins` has the graph's inputs, and gets its other values.
void follow(const Json& graph, Origins& origins, Listing& listing)
{
    for (const Json& node : listAt(graph, "nodes")) {
        const std::set<SiteId> read = originsOf(inputTensors(node), origins);
        const Strings results = outputTensors(node);
        const bool isSite = node.contains(siteKey);
        if (isSite) {
            listing.sites[node.at(siteKey).get<SiteId>()].sources.assign(read.begin(), read.end());
            for (const std::string& name : results)
                origins[name] = {node.at(siteKey).get<SiteId>()};
        }
        forEachSubgraph(node, [&](const Json& subgraph) {
            Origins inner;
            for (const auto& [outer, name] : passedTensors(node))
                inner[name] = origins[outer];
            for (const Json& input : listAt(subgraph, "inputs")) {
                for (const std::string& name : tensorNames(input))
                    inner.emplace(name, read);
            }
            follow(subgraph, inner, listing);
            const Strings returned = outputTensors(subgraph);
            for (size_t i = 0; !isSite && i < std::min(results.size(), returned.size()); ++i)
                origins[results[i]] = inner[returned[i]];
        });
    }
}

} // namespace

void noteSources(const Json& graphModule, Listing& listing)
{
    Origins origins;
    for (const Json& spec : listAt(graphModule.at("signature"), "input_specs")) {
        for (const std::string& name :
             spec.contains("user_input") ? tensorNames(spec.at("user_input").at("arg")) : Strings())
            origins[name] = {0};
    }
    follow(graphModule.at("graph"), origins, listing);
    const std::set<SiteId> last = originsOf(outputTensors(graphModule.at("graph")), origins);
    listing.sites.front().sources.assign(last.begin(), last.end());
}

} // namespace moduscope::pt2
