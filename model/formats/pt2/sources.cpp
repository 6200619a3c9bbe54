#include "model/formats/pt2/sources.h"

#include <algorithm>

namespace moduscope::pt2 {
namespace {

using Origins = std::map<std::string, std::vector<SiteId>>;

std::vector<SiteId> originsOf(const Strings& names, Origins& origins)
{
    std::vector<SiteId> all;
    std::set<SiteId> seen;
    for (const std::string& name : names)
        std::ranges::copy_if(origins[name], std::back_inserter(all),
                             [&](SiteId site) { return seen.insert(site).second; });
    return all;
}

/// `origins` has the graph's inputs, and gets its other values.
void follow(const Json& graph, Origins& origins, Listing& listing)
{
    for (const Json& node : listAt(graph, "nodes")) {
        const std::vector<SiteId> read = originsOf(inputTensors(node), origins);
        const Strings results = outputTensors(node);
        const bool isSite = node.contains(siteKey);
        if (isSite) {
            listing.sites[node.at(siteKey).get<SiteId>()].sources = read;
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
    listing.sites.front().sources = originsOf(outputTensors(graphModule.at("graph")), origins);

    const Json& graph = graphModule.at("graph");
    const Json& specs = listAt(graphModule.at("signature"), "output_specs");
    const Strings names = leafNames(graphModule.at("module_call_graph")
                                        .at(0)
                                        .at("signature")
                                        .at("out_spec")
                                        .get<std::string>());
    size_t leaf = 0;
    for (size_t i = 0; i < specs.size(); ++i) {
        if (!specs[i].contains("user_output") && !specs[i].contains("loss_output"))
            continue;
        for (const std::string& tensor : tensorNames(listAt(graph, "outputs").at(i))) {
            const Json& dtype = graph.at("tensor_values").at(tensor).at("dtype");
            listing.outputs.push_back({leaf < names.size() ? names[leaf] : "", origins[tensor],
                                       c10::isFloatingType(scalarTypeOf(dtype))});
        }
        ++leaf;
    }
}

} // namespace moduscope::pt2
