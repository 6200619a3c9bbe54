#include "model/transforms/channels/coupling.h"

#include "model/graph/arguments.h"
#include "model/runtime/executor.h"
#include "model/runtime/inputs.h"
#include "model/runtime/passes/passes.h"
#include "model/transforms/channels/follower.h"

namespace moduscope {

Channels Coupling::add(int64_t count, int axis)
{
    Channels channels;
    while (std::ssize(channels) < count) {
        channels.push_back(m_units.add());
        m_entries.push_back({axis});
    }
    return channels;
}

void Coupling::join(Channel first, Channel second)
{
    Entry& kept = m_entries[unitOf(first)];
    const Entry& joined = m_entries[unitOf(second)];
    m_units.join(first, second);
    if (kept.obstacle == 0)
        kept.obstacle = joined.obstacle;
}

void Coupling::pin(const Channels& channels, const std::string& reason)
{
    if (!channels.empty() && m_obstacles.back() != reason)
        m_obstacles.push_back(reason);
    for (const Channel channel : channels) {
        if (size_t& obstacle = m_entries[unitOf(channel)].obstacle; obstacle == 0)
            obstacle = m_obstacles.size() - 1;
    }
}

const std::string& Coupling::obstacleTo(Channel channel)
{
    return m_obstacles[m_entries[unitOf(channel)].obstacle];
}

Coupling::TensorAxis* Coupling::axisOf(Channel channel)
{
    return m_entries[channel].axis < 0 ? nullptr : &axes[m_entries[channel].axis];
}

Coupling findCoupling(const Network& network, const NamedTensors& inputs, const Progress& progress)
{
    ir::Graph graph = inContext("channels cannot be followed through this model",
                                [&] { return network.program().lower(network, {.isFlat = true}); });
    ir::findAliasGroups(graph, {});
    ir::protectConstants(graph, {});
    const ir::Graph plan = graph;
    Coupling coupling;
    ChannelFollower follower(network, plan, coupling);
    for (size_t index = 0; ir::Node & node : graph.nodes) {
        node.control = [&follower, &original = plan.nodes[index++]](ir::Stack& stack,
                                                                    const ir::Run& run) {
            const ir::Stack arguments = stack;
            if (original.control)
                original.control(stack, run);
            else
                original.kernel(stack);
            follower.follow(original, arguments, stack);
        };
    }
    Strings warnings;
    const ir::Executor executor(std::move(graph), {});
    for (const NamedTensor& output :
         executor.run(bindInputs(network, inputs, warnings), {.progress = progress}))
        follower.pinAll(output.value.torch(), feedsOutput);
    return coupling;
}

} // namespace moduscope
