#include "model/inspect/breakdown.h"

#include <algorithm>

namespace moduscope {

Portion::State Portion::state() const
{
    if (trainable == 0)
        return State::Frozen;
    if (hasFrozen)
        return State::Mixed;
    return hasUnrecorded ? State::NotRecorded : State::Trainable;
}

Portion& Portion::operator+=(const Portion& other)
{
    parameters += other.parameters;
    trainable += other.trainable;
    hasFrozen = hasFrozen || other.hasFrozen;
    hasUnrecorded = hasUnrecorded || other.hasUnrecorded;
    hasUpdatingStatistics = hasUpdatingStatistics || other.hasUpdatingStatistics;
    return *this;
}

Breakdown::Breakdown(Snapshot network)
    : m_network(std::move(network))
    , m_byNode(m_network->outline().nodes().size())
    , m_firstNames(m_network->tensorCount(), SIZE_MAX)
{
    const auto& names = m_network->outline().tensorNames();
    for (size_t index = 0; index < names.size(); ++index) {
        const Outline::TensorName& name = names[index];
        m_firstNames[name.tensor] = std::min(m_firstNames[name.tensor], index);
        const TensorEntry& entry = m_network->tensor(name.tensor);
        if (entry.isParameter())
            m_byNode[name.owner] += of({name.owner, index});
        else if (!entry.held && isStatistic(name.name))
            m_byNode[name.owner].hasUpdatingStatistics = true;
    }
    const auto& nodes = m_network->outline().nodes();
    for (size_t node = nodes.size(); node-- > 1;)
        m_byNode[nodes[node].parent] += m_byNode[node];
}

Portion Breakdown::of(const Part& part) const
{
    if (!part.name)
        return m_byNode[part.node];
    const TensorId id = m_network->outline().tensorNames()[*part.name].tensor;
    const TensorEntry& entry = m_network->tensor(id);
    if (!entry.isParameter() || m_firstNames[id] != *part.name)
        return {};
    const int64_t count = entry.value.elementCount();
    const bool couldTrain = entry.value.isDifferentiable();
    return {count, entry.requiresGrad ? count : 0, couldTrain && !entry.requiresGrad,
            couldTrain && !entry.isRecorded};
}

std::vector<Part> Breakdown::partsOf(size_t node) const
{
    const auto& nodes = m_network->outline().nodes();
    std::vector<Part> parts;
    const auto add = [&](const Part& part) {
        if (of(part).parameters > 0)
            parts.push_back(part);
    };
    for (size_t slot = 0; slot < nodes[node].module->tensors.size(); ++slot)
        add({node, nodes[node].tensorsBegin + slot});
    for (size_t child = node + 1; child < nodes[node].end; child = nodes[child].end)
        add({child});
    return parts;
}

Part Breakdown::placeOf(Part part) const
{
    if (of(part).parameters > 0)
        return part;
    const auto& nodes = m_network->outline().nodes();
    const auto& names = m_network->outline().tensorNames();
    const size_t end = part.name ? *part.name + 1 : nodes[part.node].tensorsEnd;
    for (size_t name = part.name.value_or(nodes[part.node].tensorsBegin); name < end; ++name) {
        const size_t first = m_firstNames[names[name].tensor];
        if (const Part tied{names[first].owner, first}; of(tied).parameters > 0)
            return tied;
    }
    part.name.reset();
    while (part.node != 0 && of(part).parameters == 0)
        part.node = nodes[part.node].parent;
    return part;
}

} // namespace moduscope
