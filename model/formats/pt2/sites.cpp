#include "model/formats/pt2/sites.h"

#include "model/base/limits.h"
#include "model/formats/pt2/nodes.h"
#include "model/formats/pt2/provenance.h"

#include <regex>
#include <unordered_set>

namespace moduscope::pt2 {
namespace {

class SiteLister {
public:
    SiteLister(const Json& graphModule, Listing& listing)
        : m_listing(listing)
    {
        for (const Json& entry : listAt(graphModule, "module_call_graph"))
            m_modules.insert(entry.at("fqn").get<std::string>());
        m_open.push_back({{}, listing.addCall({}, 0)});
    }

    /// Calls up to depth `floor` stay open throughout: they surround the graph.
    void listGraph(Json& graph, size_t floor)
    {
        std::unordered_map<std::string, SiteId> producers;
        const auto markRead = [&](const Strings& names, SiteId reader) {
            for (const std::string& name : names) {
                if (const auto found = producers.find(name); found != producers.end())
                    m_listing.sites[found->second].readers.push_back(reader);
            }
        };

        listAt(graph, "nodes");
        for (Json& node : graph.at("nodes")) {
            const Target target(node);
            const Strings outputs = outputTensors(node);
            // Operations on sizes and assertions carry stacks that say little of when they run.
            if (outputs.empty() && !target.isHigherOrder())
                continue;
            SiteId site = 0;
            if (!target.isTransparent()) {
                enter(moduleStack(node), floor);
                node[callKey] = m_open.back().call;
                node[siteKey] = site = m_listing.addOperator(target.name, m_open.back().call);
                describeSite(node, m_listing.sites[site]);
                for (const std::string& name : outputs)
                    producers[name] = site;
            }
            markRead(inputTensors(node), site);
            const size_t depth = target.isTransparent() ? floor : m_open.size();
            forEachSubgraph(node, [&](Json& subgraph) {
                listGraph(subgraph, depth);
                if (!target.isTransparent())
                    m_open.resize(depth);
            });
        }
        markRead(outputTensors(graph), 0);
    }

private:
    struct OpenCall {
        std::string key;
        SiteId call = 0;
    };

    /// The module that a recorded path means. A slice of a container is recorded as a module of
    /// its own, "layers.slice(2, None, None)", whose children may count from 0 again.
    std::optional<std::string> resolve(const std::string& recorded, bool keepsNames) const
    {
        if (m_modules.contains(recorded))
            return recorded;
        static const std::regex slicePattern(
            R"(slice\((None|\d{1,9}), [^,]{0,40}, (None|\d{1,9})\))");
        const auto number = [](const std::string& text, int64_t fallback) {
            return text == "None" ? fallback : std::stoll(text);
        };
        std::string path;
        bool inSlice = false;
        int64_t start = 0;
        int64_t step = 1;
        for (std::string name : split(recorded, '.')) {
            if (std::smatch match; std::regex_match(name, match, slicePattern)) {
                inSlice = true;
                start = number(match[1], 0);
                step = number(match[2], 1);
                continue;
            }
            if (name == "_modules")
                continue;
            if (inSlice && !keepsNames && std::regex_match(name, std::regex(R"(\d{1,9})")))
                name = std::to_string(start + step * std::stoll(name));
            inSlice = false;
            path = joinPath(path, name);
        }
        return !inSlice && m_modules.contains(path) ? std::optional(path) : std::nullopt;
    }

    void enter(const std::vector<Frame>& frames, size_t floor)
    {
        if (std::ssize(frames) > limit::depth)
            fail("its calls are nested more than ", limit::depth, " deep");
        size_t depth = 1;
        bool inSequentialSlice = false;
        for (const Frame& frame : frames) {
            const auto path = resolve(frame.path, inSequentialSlice);
            inSequentialSlice = inSequentialSlice || !path;
            if (path && path->empty() && m_listing.sites[0].qualifiedType.empty())
                m_listing.sites[0].qualifiedType = frame.qualifiedType;
            if (!path || path->empty())
                continue;
            const bool isOpen = depth < m_open.size() && m_open[depth].key == frame.key;
            if (!isOpen) {
                depth = std::max(depth, floor);
                if (depth >= m_open.size() || m_open[depth].key != frame.key) {
                    m_open.resize(depth);
                    m_open.push_back(
                        {frame.key,
                         m_listing.addCall(*path, m_open.back().call, frame.qualifiedType)});
                }
            }
            ++depth;
        }
        m_open.resize(std::max(depth, floor));
    }

    Listing& m_listing;
    std::unordered_set<std::string> m_modules;
    std::vector<OpenCall> m_open;
};

} // namespace

void listSites(Json& graphModule, Listing& listing)
{
    // Marks are indices that are trusted from here on, so none may come from the file.
    for (Json& node : graphModule.at("graph").at("nodes"))
        removeMarks(node);
    SiteLister(graphModule, listing).listGraph(graphModule.at("graph"), 1);
}

} // namespace moduscope::pt2
