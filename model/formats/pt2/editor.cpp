#include "model/formats/pt2/editor.h"

#include "model/core/outline.h"

#include <algorithm>
#include <set>

namespace moduscope::pt2 {
namespace {

Json tensorArgument(const std::string& name)
{
    return {{"as_tensor", {{"name", name}}}};
}

class GraphEditor {
public:
    GraphEditor(Json& graph, const Edits& edits, const Listing& listing)
        : m_graph(graph)
        , m_edits(edits)
        , m_listing(listing)
    {
    }

    void run()
    {
        Json nodes = std::exchange(m_graph.at("nodes"), Json::array());
        for (auto at = nodes.begin(); at != nodes.end();) {
            const GraphEdit* edit = editFor(*at);
            if (edit == nullptr) {
                forEachSubgraph(*at, [&](Json& graph) { applyEdits(graph, m_edits, m_listing); });
                m_graph["nodes"].push_back(std::move(*at++));
                continue;
            }
            // Nodes without a site, which handle sizes or assert, may lie among the replaced ones.
            auto last = at;
            for (auto next = at + 1; next != nodes.end(); ++next) {
                if (editFor(*next) == edit)
                    last = next;
                else if (next->contains(siteKey))
                    break;
            }
            replace({at, last + 1}, *edit);
            at = last + 1;
        }
    }

private:
    /// The edit of the outermost replaced call around a node, or else of the node itself.
    const GraphEdit* editFor(const Json& node) const
    {
        const GraphEdit* edit = nullptr;
        for (SiteId site = node.value(siteKey, 0); site != 0; site = m_listing.sites[site].caller) {
            if (const auto found = m_edits.find(site); found != m_edits.end())
                edit = &found->second;
        }
        return edit;
    }

    void replace(const std::vector<Json>& nodes, const GraphEdit& edit)
    {
        const Site& site = m_listing.sites[edit.site];
        const Strings inputs = inputTensors(nodes.front());
        const Strings outputs = outputTensors(nodes.back());
        if (inputs.empty() || outputs.size() != 1)
            fail(describePath(site.path), " does not turn one tensor into another");

        Json& values = m_graph.at("tensor_values");
        const Json meta = values.at(outputs[0]);
        std::set<std::string> removed;
        for (const Json& node : nodes) {
            for (const std::string& name : outputTensors(node)) {
                removed.insert(name);
                values.erase(name);
            }
            const auto isRemoved = [&](const std::string& name) { return removed.contains(name); };
            if (!node.contains(siteKey) && std::ranges::none_of(inputTensors(node), isRemoved))
                m_graph["nodes"].push_back(node);
        }

        // The last node takes over the old result's name, so nothing downstream changes.
        Strings results;
        for (const Snippet::Call& call : edit.snippet.calls) {
            const bool isLast = &call == &edit.snippet.calls.back();
            results.push_back(isLast ? outputs[0] : freshName(call.op, edit.site));
            values[results.back()] = meta;
            Json node = nodeFor(call, inputs[0], results, nodes.front());
            node[callKey] = site.isCall() ? edit.site : site.caller;
            if (site.isCall())
                renameClass(node, site, edit.qualifiedType);
            else if (isLast)
                node[siteKey] = edit.site;
            m_graph["nodes"].push_back(std::move(node));
        }
    }

    std::string freshName(const std::string& op, SiteId site) const
    {
        for (int attempt = 0;; ++attempt) {
            std::string name = concat(op, "_edit", site, '_', attempt);
            if (!m_graph.at("tensor_values").contains(name))
                return name;
        }
    }

    static Json nodeFor(const Snippet::Call& call, const std::string& input, const Strings& results,
                        const Json& original)
    {
        constexpr int positional = 1;
        constexpr int keyword = 2;
        Json inputs = Json::array();
        for (const Snippet::Argument& argument : call.arguments) {
            Json entry = {
                {"name", argument.name}, {"arg", tensorArgument(input)}, {"kind", positional}};
            if (const auto* result = std::get_if<Snippet::Result>(&argument.value)) {
                entry["arg"] = tensorArgument(results.at(result->call));
            } else if (const auto* number = std::get_if<double>(&argument.value)) {
                entry["arg"] = {{"as_float", *number}};
            } else if (const auto* text = std::get_if<std::string>(&argument.value)) {
                entry["arg"] = {{"as_string", *text}};
                entry["kind"] = keyword;
            }
            inputs.push_back(std::move(entry));
        }

        Json node = original;
        node.erase(siteKey);
        node["target"] = concat("torch.ops.aten.", call.op, '.',
                                call.overload.empty() ? "default" : call.overload);
        node["inputs"] = std::move(inputs);
        node["outputs"] = Json::array({tensorArgument(results.back())});
        if (node.contains("name"))
            node["name"] = results.back();
        node["metadata"]["torch_fn"] = concat(results.back(), ";OpOverload.", call.op);
        return node;
    }

    static void renameClass(Json& node, const Site& call, const std::string& qualifiedType)
    {
        std::vector<Frame> frames = moduleStack(node);
        const auto frame = std::ranges::find(frames, call.qualifiedType, &Frame::qualifiedType);
        if (frame == frames.end())
            return;
        frame->qualifiedType = qualifiedType;
        frames.erase(frame + 1, frames.end());
        setModuleStack(node, frames);
    }

    Json& m_graph;
    const Edits& m_edits;
    const Listing& m_listing;
};

} // namespace

void applyEdits(Json& graph, const Edits& edits, const Listing& listing)
{
    GraphEditor(graph, edits, listing).run();
}

} // namespace moduscope::pt2
