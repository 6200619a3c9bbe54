#include "model/formats/pt2/editor.h"

#include "model/core/outline.h"
#include "model/formats/pt2/inference.h"
#include "model/graph/traits.h"

#include <algorithm>
#include <span>

namespace moduscope::pt2 {
namespace {

using Names = std::set<std::string>;

/// The nodes of a snippet. All values get `meta`, and the last is called `result` if that is given.
std::vector<Json> nodesFor(const Snippet& snippet, Json& graph, const Json& model,
                           const Strings& inputs, const Renames& weights, const Json& meta,
                           const std::string& result = {})
{
    std::vector<Json> nodes;
    const auto encode = [&](const Snippet::Value& value) -> Json {
        if (const auto* input = std::get_if<Snippet::Input>(&value)) {
            if (input->index >= inputs.size())
                fail("it takes only ", counted(std::ssize(inputs), "tensor"));
            return tensorArgument(inputs[input->index]);
        }
        if (const auto* earlier = std::get_if<Snippet::Result>(&value))
            return nodes.at(earlier->call).at("outputs").at(0);
        if (const auto* weight = std::get_if<Snippet::Weight>(&value))
            return tensorArgument(weights.at(weight->name));
        if (const auto* shape = std::get_if<Shape>(&value))
            return {{"as_ints", *shape}};
        if (const auto* text = std::get_if<std::string>(&value))
            return {{"as_string", *text}};
        if (const auto* integer = std::get_if<int64_t>(&value))
            return {{"as_int", *integer}};
        return {{"as_float", std::get<double>(value)}};
    };
    for (const Snippet::Call& call : snippet.calls) {
        Json arguments = Json::array();
        for (const auto& [name, value] : call.arguments)
            arguments.push_back(
                namedInput(name, encode(value), std::holds_alternative<std::string>(value)));
        const bool isNamed = &call == &snippet.calls.back() && !result.empty();
        nodes.push_back(nodeLike(model, call.op, call.overload, std::move(arguments),
                                 isNamed ? result : addValue(graph, call.op, meta)));
    }
    return nodes;
}

class SiteReplacer {
public:
    SiteReplacer(Json& graph, const Rewrite& rewrite, const Renames& weights,
                 const Listing& listing)
        : m_graph(graph)
        , m_rewrite(rewrite)
        , m_weights(weights)
        , m_listing(listing)
    {
        for (const GraphEdit& edit : rewrite.edits)
            m_edits[edit.site] = &edit;
        for (const auto& weight : weights)
            m_weightValues.insert(weight.second);
    }

    void run()
    {
        m_lastReads = lastReads(m_graph);
        auto nodes = std::exchange(m_graph.at("nodes"), Json::array()).get<std::vector<Json>>();
        for (size_t first = 0; first < nodes.size(); ++first) {
            const GraphEdit* edit = editFor(nodes[first]);
            if (edit == nullptr) {
                keep(std::move(nodes[first]));
                continue;
            }
            // Nodes that handle sizes or assert may lie among the replaced ones.
            size_t last = first;
            for (size_t next = first + 1; next < nodes.size(); ++next) {
                if (editFor(nodes[next]) == edit)
                    last = next;
                else if (computes(nodes[next]))
                    break;
            }
            const std::span replaced(&nodes[first], last + 1 - first);
            inContext(describePath(m_listing.sites[edit->site].path),
                      [&] { replace(replaced, last, *edit); });
            first = last;
        }
        renameTensors(m_graph.at("outputs"), m_renames);
    }

private:
    /// The edit of the outermost replaced call around a node, or else of the node itself.
    const GraphEdit* editFor(const Json& node) const
    {
        const GraphEdit* edit = nullptr;
        if (Target(node).isTransparent()) {
            std::set<const GraphEdit*> inner;
            forEachSubgraph(node, [&](const Json& graph) {
                for (const Json& member : listAt(graph, "nodes")) {
                    if (computes(member))
                        inner.insert(editFor(member));
                }
            });
            edit = inner.size() == 1 ? *inner.begin() : nullptr;
            return edit != nullptr && m_listing.sites[edit->site].isCall() ? edit : nullptr;
        }
        for (SiteId site = node.value(siteKey, node.value(partKey, node.value(callKey, 0)));
             site != 0; site = m_listing.sites[site].caller) {
            if (const auto found = m_edits.find(site); found != m_edits.end())
                edit = found->second;
        }
        return edit;
    }

    void keep(Json node)
    {
        renameTensors(node.at("inputs"), m_renames);
        const auto isGone = [&](const std::string& name) {
            return !m_graph.at("tensor_values").contains(name);
        };
        if (!computes(node) && std::ranges::any_of(inputTensors(node), isGone))
            return;
        forEachSubgraph(node, [&](Json& graph) { replaceSites(graph, m_rewrite, {}, m_listing); });
        m_graph["nodes"].push_back(std::move(node));
    }

    /// What enters and leaves the nodes that end at position `last`.
    struct Border {
        Strings inputs;
        Strings outputs;
        /// After `x.to(x.dtype)` or `x.relu_()` the exporter calls an input by a new name.
        Renames renamedInputs;
        Names made;
    };

    Border borderOf(std::span<Json> nodes, size_t last, bool isCall) const
    {
        Border border;
        Strings renamed;
        for (Json& node : nodes) {
            renameTensors(node.at("inputs"), m_renames);
            const Strings read = computes(node) ? inputTensors(node) : Strings();
            for (const std::string& name : read) {
                if (!border.made.contains(name) && !(isCall && m_weightValues.contains(name))
                    && std::ranges::count(border.inputs, name) == 0)
                    border.inputs.push_back(name);
            }
            const std::string op = Target(node).name;
            for (const std::string& name : outputTensors(node)) {
                const bool passes =
                    !read.empty() && (op.ends_with('_') || hasTrait(op, Trait::PassesThrough));
                if (passes && !border.made.contains(read[0]))
                    border.renamedInputs[name] = read[0];
                else if (passes && border.renamedInputs.contains(read[0]))
                    border.renamedInputs[name] = border.renamedInputs.at(read[0]);
                border.made.insert(name);
                if (const auto reader = m_lastReads.find(name);
                    reader != m_lastReads.end() && reader->second > last)
                    (border.renamedInputs.contains(name) ? renamed : border.outputs)
                        .push_back(name);
            }
        }
        if (border.outputs.empty())
            border.outputs = {renamed.empty() ? outputTensors(nodes.back()).front()
                                              : renamed.back()};
        border.renamedInputs.erase(border.outputs.front());
        return border;
    }

    void replace(std::span<Json> nodes, size_t last, const GraphEdit& edit)
    {
        const Site& site = m_listing.sites[edit.site];
        const Border border = borderOf(nodes, last, site.isCall());
        if (border.inputs.empty() || border.outputs.size() != 1)
            fail("it does not turn a tensor into one other");

        // The last node takes over the old result's name, so nothing downstream changes.
        const std::string& result = border.outputs.front();
        Json& values = m_graph.at("tensor_values");
        for (const std::string& name : border.made) {
            if (name != result)
                values.erase(name);
        }
        m_renames.insert(border.renamedInputs.begin(), border.renamedInputs.end());

        const Json* model = &nodes.front();
        while (!model->contains(callKey) && Target(*model).isTransparent()) {
            forEachSubgraph(*model, [&](const Json& graph) {
                model = &*std::ranges::find_if(graph.at("nodes"), computes);
            });
        }
        std::vector<Json> added = nodesFor(edit.snippet, m_graph, *model, border.inputs, m_weights,
                                           Json(values.at(result)), result);
        for (Json& node : added) {
            if (site.isCall())
                attributeTo(node, edit.site, m_listing, edit.qualifiedType);
            else
                node[&node == &added.back() ? siteKey : partKey] = edit.site;
            m_graph["nodes"].push_back(std::move(node));
        }
        for (Json& node : nodes) {
            if (!computes(node))
                keepIfDefined(std::move(node));
        }
    }

    /// A node about sizes stays, unless it reads what a dropped one gave.
    void keepIfDefined(Json node)
    {
        const auto readsDropped = [&](const Json& input) {
            const std::string* name = valueName(input.at("arg"));
            return name != nullptr && m_droppedSizes.contains(*name);
        };
        const Json outputs = node.at("outputs");
        const size_t count = m_graph["nodes"].size();
        if (std::ranges::none_of(node.at("inputs"), readsDropped))
            keep(std::move(node));
        for (const Json& output : outputs) {
            if (const std::string* name = valueName(output);
                name != nullptr && m_graph["nodes"].size() == count)
                m_droppedSizes.insert(*name);
        }
    }

    Json& m_graph;
    const Rewrite& m_rewrite;
    const Renames& m_weights;
    const Listing& m_listing;
    std::map<SiteId, const GraphEdit*> m_edits;
    Names m_weightValues;
    std::map<std::string, size_t> m_lastReads;
    Renames m_renames;
    Names m_droppedSizes;
};

} // namespace

void replaceSites(Json& graph, const Rewrite& rewrite, const Renames& weights,
                  const Listing& listing)
{
    if (!rewrite.edits.empty())
        SiteReplacer(graph, rewrite, weights, listing).run();
}

void replaceOperands(Json& graph, const Rewrite& rewrite)
{
    if (rewrite.operands.empty())
        return;
    for (Json& node : std::exchange(graph.at("nodes"), Json::array())) {
        const Strings operands = inputTensors(node);
        for (size_t place = 0; place < operands.size(); ++place) {
            const auto snippet = rewrite.operands.find({node.value(siteKey, 0), place});
            if (snippet == rewrite.operands.end())
                continue;
            const std::vector<Json> added =
                nodesFor(snippet->second, graph, node, {operands[place]}, {},
                         Json(graph.at("tensor_values").at(operands[place])));
            std::ranges::copy(added, std::back_inserter(graph["nodes"]));
            renameTensors(node.at("inputs"),
                          {{operands[place], outputTensors(added.back()).front()}});
        }
        forEachSubgraph(node, [&](Json& inner) { replaceOperands(inner, rewrite); });
        graph["nodes"].push_back(std::move(node));
    }
}

void replaceWeights(Json& graph, const Rewrite& rewrite, const Renames& weights,
                    const Listing& listing)
{
    std::map<std::string, const Snippet*> snippets;
    // What readers get keeps its dtype, also where the weight is stored in another from now on.
    std::map<std::string, Json> readAs;
    for (const auto& [name, snippet] : rewrite.adapted) {
        Json& meta = graph.at("tensor_values").at(weights.at(name));
        snippets[weights.at(name)] = &snippet;
        readAs[weights.at(name)] = meta;
        if (rewrite.tensors.contains(name))
            meta["dtype"] = codeOf(rewrite.tensors.at(name).after.torch().scalar_type());
    }
    size_t biases = 0;
    for (Json& node : std::exchange(graph.at("nodes"), Json::array())) {
        if (const auto bias = rewrite.biases.find(node.value(siteKey, 0));
            bias != rewrite.biases.end()) {
            setArgument(node, "bias", tensorArgument(weights.at(bias->second)));
            ++biases;
        }
        // Each reader computes its own, as a shared value would seem to be a module's output.
        Renames adapted;
        const bool readsValues = computes(node) || hasTrait(Target(node).name, Trait::Assertion);
        for (const std::string& value : readsValues ? inputTensors(node) : Strings()) {
            const auto snippet = snippets.find(value);
            if (snippet == snippets.end() || adapted.contains(value))
                continue;
            Json& values = graph.at("tensor_values");
            for (Json& added :
                 nodesFor(*snippet->second, graph, node, {value}, weights, readAs.at(value))) {
                Json& meta = values.at(adapted[value] = outputTensors(added).front());
                const Json inferred = metaOf(inferResults(graph, added).front());
                for (const char* key : {"sizes", "strides", "storage_offset"})
                    meta[key] = inferred.at(key);
                graph["nodes"].push_back(std::move(added));
            }
        }
        renameTensors(node.at("inputs"), adapted);
        graph["nodes"].push_back(std::move(node));
    }
    if (biases != rewrite.biases.size())
        fail(describePath(listing.sites[rewrite.biases.begin()->first].path),
             " or another layer runs in a subgraph, which cannot be given a bias");
}

} // namespace moduscope::pt2
