#include "model/formats/pt2/marks.h"

#include "model/graph/traits.h"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace moduscope::pt2 {

namespace {

using ir::ValueId;

/// What the calls within one graph take and return.
class CallBorders {
public:
    struct Call {
        const Operation* first = nullptr;
        const Operation* last = nullptr;
        std::vector<ValueId> inputs;
        /// Its results that are read outside it.
        std::set<ValueId> escaping;
    };

    CallBorders(const ir::Graph& graph, const std::vector<Operation>& operations, SiteId enclosing,
                const Listing& listing)
        : m_graph(graph)
        , m_enclosing(enclosing)
        , m_listing(listing)
    {
        std::ranges::for_each(operations, [this](const Operation& operation) { add(operation); });
        for (const ValueId output : graph.outputs)
            noteRead(output, enclosing);
        addIgnoredResults();
    }

    const std::map<SiteId, Call>& calls() const { return m_calls; }

    std::vector<ValueId> outputsOf(SiteId id) const
    {
        const Call& call = m_calls.at(id);
        std::vector<ValueId> outputs;
        std::ranges::copy_if(call.escaping, std::back_inserter(outputs),
                             [&](ValueId value) { return !isRenamedInput(value, id); });
        if (outputs.empty())
            return nodeOf(*call.last).outputs;
        if (outputs.size() == 2
            && returnsSwapped(m_listing.sites[id],
                              plainName(nodeOf(*m_producers.at(outputs[1])).op)))
            std::swap(outputs[0], outputs[1]);
        return outputs;
    }

private:
    const ir::Node& nodeOf(const Operation& operation) const
    {
        return m_graph.nodes[operation.node];
    }
    SiteId callerOf(SiteId call) const { return m_listing.sites[call].caller; }

    /// The innermost call that computed a value.
    SiteId ownerOf(ValueId value) const
    {
        const auto found = m_producers.find(value);
        return found == m_producers.end() ? m_enclosing : found->second->call;
    }

    void add(const Operation& operation)
    {
        for (SiteId id = operation.call; id > m_enclosing; id = callerOf(id)) {
            Call& call = m_calls[id];
            call.first = call.first != nullptr ? call.first : &operation;
            call.last = &operation;
            for (const ValueId value : operation.reads) {
                if (!m_listing.isWithin(ownerOf(value), id)
                    && std::ranges::count(call.inputs, value) == 0)
                    call.inputs.push_back(value);
            }
        }
        for (const ValueId value : operation.reads)
            noteRead(value, operation.call);
        for (const ValueId value : nodeOf(operation).outputs) {
            if (m_graph.values[value].isMutable)
                m_producers[value] = &operation;
        }
    }

    void noteRead(ValueId value, SiteId reader)
    {
        m_read.insert(value);
        for (SiteId call = ownerOf(value); call > m_enclosing && !m_listing.isWithin(reader, call);
             call = callerOf(call))
            m_calls[call].escaping.insert(value);
    }

    /// These classes are known to return all that they compute, even what the caller drops.
    void addIgnoredResults()
    {
        static const std::set<std::string_view> classes = {"LSTM", "GRU", "RNN", "LSTMCell",
                                                           "MultiheadAttention"};
        for (const auto& [value, producer] : m_producers) {
            const std::string& type = m_listing.sites[producer->call].qualifiedType;
            if (producer->call > m_enclosing && !m_read.contains(value)
                && type.starts_with("torch.nn.") && classes.contains(lastComponent(type)))
                m_calls[producer->call].escaping.insert(value);
        }
    }

    /// After `x.to(x.dtype)` or `x.relu_()` the exporter calls x by the new name everywhere, so
    /// a module's own input can seem to leave it.
    bool isRenamedInput(ValueId value, SiteId call) const
    {
        while (m_listing.isWithin(ownerOf(value), call)) {
            const Operation& producer = *m_producers.at(value);
            if (!producer.returnsFirstArgument || nodeOf(producer).inputs.empty())
                return false;
            value = nodeOf(producer).inputs.front();
        }
        return true;
    }

    const ir::Graph& m_graph;
    SiteId m_enclosing;
    const Listing& m_listing;
    std::unordered_map<ValueId, const Operation*> m_producers;
    std::set<ValueId> m_read;
    std::map<SiteId, Call> m_calls;
};

} // namespace

void insertMarks(ir::Graph& graph, const std::vector<Operation>& operations, SiteId enclosing,
                 const std::set<ValueId>& weights, const Listing& listing,
                 const GraphRequest& request)
{
    if (std::count(request.taps.begin(), request.taps.end(), true) == 0)
        return;
    std::vector<std::vector<ir::Node>> before(graph.nodes.size());
    std::vector<std::vector<ir::Node>> after(graph.nodes.size());
    const auto mark = [&](SiteId site, size_t first, std::vector<ValueId> inputs, size_t last,
                          std::vector<ValueId> outputs) {
        std::erase_if(inputs, [&](ValueId value) { return weights.contains(value); });
        before[first].push_back(ir::markOf(ir::Node::Role::Enter, site, std::move(inputs)));
        after[last].insert(after[last].begin(),
                           ir::markOf(ir::Node::Role::Leave, site, std::move(outputs)));
    };

    // Outer sites come first, so they start first and end last.
    const CallBorders borders(graph, operations, enclosing, listing);
    for (const auto& [site, call] : borders.calls()) {
        if (request.isTapped(site))
            mark(site, call.first->node, call.inputs, call.last->node, borders.outputsOf(site));
    }
    for (const Operation& one : operations) {
        if (one.site && request.isTapped(*one.site))
            mark(*one.site, one.node, one.reads, one.node, graph.nodes[one.node].outputs);
    }

    std::vector<ir::Node> nodes = std::exchange(graph.nodes, {});
    for (size_t i = 0; i < nodes.size(); ++i) {
        std::ranges::move(before[i], std::back_inserter(graph.nodes));
        graph.nodes.push_back(std::move(nodes[i]));
        std::ranges::move(after[i], std::back_inserter(graph.nodes));
    }
}

} // namespace moduscope::pt2
