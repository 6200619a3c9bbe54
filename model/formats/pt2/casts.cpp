#include "model/formats/pt2/casts.h"

#include "model/core/torch_types.h"
#include "model/formats/pt2/inference.h"
#include "model/graph/rewrite_rules.h"

#include <algorithm>
#include <span>

namespace moduscope::pt2 {
namespace {

using at::ScalarType;

/// An *island* is a call of a cast module whose caller is not cast. It converts what enters and
/// what leaves. Within it, the graph cannot tell `x.float()` from `x.to(dtype)`, so float32 stays
/// float32 until an operator mixes it with another type. That keeps the wide arithmetic that
/// models ask for in normalisation and rotary embeddings.
class Caster {
public:
    Caster(Json& graph, const Rewrite& rewrite, std::set<std::string> stored,
           const Listing& listing)
        : m_graph(graph)
        , m_rewrite(rewrite)
        , m_listing(listing)
        , m_dtype(dtypeNamed(rewrite.cast->dtype))
        , m_stored(std::move(stored))
    {
    }

    void retype(const std::string& name, ScalarType type)
    {
        if (const ScalarType old = typeOf(name); old != type) {
            m_oldTypes.emplace(name, old);
            m_graph.at("tensor_values").at(name)["dtype"] = codeOf(type);
        }
    }

    /// With `widens`, outputs of 16 bits are not converted back.
    void run(bool widens)
    {
        m_lastReads = lastReads(m_graph);
        for (const std::string& name : outputTensors(m_graph)) {
            if (widens && at::isReducedFloatingType(typeOf(name)))
                m_lastReads.erase(name);
        }

        auto nodes = std::exchange(m_graph.at("nodes"), Json::array()).get<std::vector<Json>>();
        SiteId previous = 0;
        for (size_t first = 0; first < nodes.size(); ++first) {
            const std::optional<SiteId> island = islandOf(nodes[first]);
            size_t last = first;
            size_t next = first + 1;
            for (; island && next < nodes.size(); ++next) {
                if (islandOf(nodes[next]) == island)
                    last = next;
                else if (computes(nodes[next]))
                    break;
            }
            const SiteId following = next < nodes.size() ? nodes[next].value(callKey, 0) : 0;
            const SiteId call = nodes[last].value(callKey, previous);
            if (island)
                addStretch({&nodes[first], last + 1 - first}, last, *island, previous, following);
            else
                addOutside(std::move(nodes[first]));
            previous = call;
            first = last;
        }
        renameTensors(m_graph.at("outputs"), m_outside);
    }

private:
    ScalarType typeOf(const std::string& name) const
    {
        return scalarTypeOf(m_graph.at("tensor_values").at(name).at("dtype"));
    }

    bool isFloatingArray(const std::string& name) const
    {
        return at::isFloatingType(typeOf(name))
            && !m_graph.at("tensor_values").at(name).at("sizes").empty();
    }

    /// A node with subgraphs is outside, and they have islands of their own.
    std::optional<SiteId> islandOf(const Json& node) const
    {
        std::optional<SiteId> island;
        if (!node.contains(callKey) || Target(node).isHigherOrder())
            return island;
        for (SiteId call = node.at(callKey);
             island != 0 && m_rewrite.casts(m_listing.sites[call].path);
             call = m_listing.sites[call].caller)
            island = call;
        return island;
    }

    /// The innermost call of an island that is under way between two of its nodes' calls.
    SiteId callBetween(SiteId inside, SiteId other, SiteId island) const
    {
        while (inside != island && !m_listing.isWithin(other, inside))
            inside = m_listing.sites[inside].caller;
        return inside;
    }

    std::string convert(const std::string& name, ScalarType type, const Json& model,
                        std::optional<SiteId> call = {})
    {
        Json meta = m_graph.at("tensor_values").at(name);
        meta["dtype"] = codeOf(type);
        std::string result = addValue(m_graph, "to", std::move(meta));
        Json node = nodeLike(model, "to", "dtype",
                             {namedInput("self", tensorArgument(name)),
                              namedInput("dtype", {{"as_scalar_type", codeOf(type)}})},
                             result);
        if (call)
            attributeTo(node, *call, m_listing);
        m_graph["nodes"].push_back(std::move(node));
        return result;
    }

    void addOutside(Json node)
    {
        if (!computes(node)) {
            addCheck(std::move(node));
            return;
        }
        renameTensors(node.at("inputs"), m_outside);
        Renames converted;
        for (const std::string& name : inputTensors(node)) {
            if (m_oldTypes.contains(name) && !converted.contains(name))
                converted[name] = convert(name, m_oldTypes.at(name), node);
        }
        renameTensors(node.at("inputs"), converted);
        if (Target(node).name != "wrap_with_autocast") // which chooses its own types
            forEachSubgraph(
                node, [&](Json& graph) { Caster(graph, m_rewrite, {}, m_listing).run(false); });
        m_graph["nodes"].push_back(std::move(node));
    }

    void addCheck(Json node)
    {
        Json* dtype = findArgument(node, "dtype");
        if (dtype != nullptr && dtype->contains("as_scalar_type")
            && Target(node).name == "_assert_tensor_metadata")
            (*dtype)["as_scalar_type"] = codeOf(typeOf(inputTensors(node).at(0)));
        m_graph["nodes"].push_back(std::move(node));
    }

    /// Adds nodes of an island that follow one another and end at position `last`.
    void addStretch(std::span<Json> nodes, size_t last, SiteId island, SiteId previous,
                    SiteId following)
    {
        const Json ending = nodes.back();
        std::set<std::string> made;
        Renames entered;
        for (Json& node : nodes) {
            renameTensors(node.at("inputs"), m_outside);
            for (const std::string& name : computes(node) ? inputTensors(node) : Strings()) {
                if (made.contains(name) || m_stored.contains(name) || entered.contains(name)
                    || !isFloatingArray(name) || typeOf(name) == m_dtype)
                    continue;
                entered[name] = convert(name, m_dtype, nodes.front(),
                                        callBetween(nodes.front().at(callKey), previous, island));
            }
            for (const std::string& name : outputTensors(node))
                made.insert(name);
        }

        for (Json& node : nodes) {
            if (computes(node)) {
                renameTensors(node.at("inputs"), entered);
                addInside(std::move(node));
            } else {
                addCheck(std::move(node));
            }
        }
        for (const std::string& name : made) {
            if (m_oldTypes.contains(name) && m_lastReads.contains(name)
                && m_lastReads.at(name) > last)
                m_outside[name] = convert(name, m_oldTypes.at(name), ending,
                                          callBetween(ending.at(callKey), following, island));
        }
    }

    void addInside(Json node)
    {
        const std::string op = Target(node).name;
        for (Json& input : node.at("inputs")) {
            Json& argument = input.at("arg");
            if (argument.contains("as_scalar_type")
                && at::isReducedFloatingType(scalarTypeOf(argument.at("as_scalar_type"))))
                argument["as_scalar_type"] = codeOf(m_dtype);
            else if (argument.contains("as_float") && argument.at("as_float").is_number())
                argument["as_float"] = fittedConstant(op, argument.at("as_float"), m_dtype);
        }

        Strings operands = inputTensors(node);
        std::erase_if(operands, [&](const std::string& name) { return !isFloatingArray(name); });
        const bool isMixed = std::ranges::any_of(
            operands, [&](const std::string& name) { return typeOf(name) != typeOf(operands[0]); });
        // What an operator writes to must stay the same tensor.
        const ScalarType common =
            operands.empty() || (isMixed && !op.ends_with('_')) ? m_dtype : typeOf(operands[0]);
        Renames converted;
        for (const std::string& name : operands) {
            if (typeOf(name) != common && !converted.contains(name))
                converted[name] = convert(name, common, node);
        }
        renameTensors(node.at("inputs"), converted);

        const Strings results = outputTensors(node);
        std::vector<at::Tensor> inferred;
        try {
            inferred = inferResults(m_graph, node);
        } catch (const Error&) {
            inferred
                .clear(); // it needs real values; nearly all operators keep their operands' type
        }
        for (size_t i = 0; i < results.size(); ++i) {
            if (at::isFloatingType(typeOf(results[i])) && (!inferred.empty() || !operands.empty()))
                retype(results[i], inferred.empty() ? common : inferred[i].scalar_type());
        }
        m_graph["nodes"].push_back(std::move(node));
    }

    Json& m_graph;
    const Rewrite& m_rewrite;
    const Listing& m_listing;
    ScalarType m_dtype;
    std::set<std::string> m_stored;
    std::map<std::string, ScalarType> m_oldTypes;
    std::map<std::string, size_t> m_lastReads;
    /// What nodes outside the islands read instead.
    Renames m_outside;
};

} // namespace

void castGraph(Json& graph, const Rewrite& rewrite, const Renames& weights,
               const std::set<std::string>& constants, const Listing& listing)
{
    std::set<std::string> stored = constants;
    for (const auto& weight : weights)
        stored.insert(weight.second);
    Caster caster(graph, rewrite, stored, listing);
    for (const auto& [name, change] : rewrite.tensors) {
        if (change.isCast())
            caster.retype(weights.at(name), change.after.torch().scalar_type());
    }

    const bool widens = rewrite.widensInputs();
    for (const Json& input : listAt(graph, "inputs")) {
        for (const std::string& name : widens ? tensorNames(input) : Strings()) {
            if (!stored.contains(name)
                && at::isReducedFloatingType(
                    scalarTypeOf(graph.at("tensor_values").at(name).at("dtype"))))
                caster.retype(name, at::kFloat);
        }
    }
    caster.run(widens);
}

} // namespace moduscope::pt2
