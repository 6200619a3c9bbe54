#include "model/core/totals.h"

#include <utility>

namespace moduscope {
namespace {

void merge(const Network& network, const Totals& part, Totals& whole)
{
    whole.parameters += part.parameters;
    whole.trainable += part.trainable;
    whole.mixesDtypes = whole.mixesDtypes || part.mixesDtypes
        || (part.example && whole.example
            && !network.tensor(*part.example)
                    .value.hasDtypeOf(network.tensor(*whole.example).value));
    whole.example = whole.example ? whole.example : part.example;
    whole.hasTrainable = whole.hasTrainable || part.hasTrainable;
    whole.hasFrozen = whole.hasFrozen || part.hasFrozen;
    whole.hasUnrecorded = whole.hasUnrecorded || part.hasUnrecorded;
}

} // namespace

std::vector<Totals> totalsOf(const Network& network)
{
    constexpr size_t unseen = SIZE_MAX;
    const auto& nodes = network.outline().nodes();
    std::vector<Totals> totals(nodes.size());
    std::vector<size_t> lastOwners(network.tensorCount(), unseen);
    for (const Outline::TensorName& name : network.outline().tensorNames()) {
        const TensorEntry& entry = network.tensor(name.tensor);
        if (!entry.isParameter())
            continue;
        const int64_t count = entry.value.elementCount();
        const bool couldTrain = entry.value.isDifferentiable();
        merge(network,
              {count, entry.requiresGrad ? count : 0, name.tensor, false,
               couldTrain && entry.requiresGrad, couldTrain && !entry.requiresGrad,
               couldTrain && !entry.isRecorded},
              totals[name.owner]);

        // From the first node that has both this name and the one before, it would count twice.
        if (const size_t previous = std::exchange(lastOwners[name.tensor], name.owner);
            previous != unseen) {
            size_t common = name.owner;
            while (common > previous)
                common = nodes[common].parent;
            totals[common].parameters -= count;
            totals[common].trainable -= entry.requiresGrad ? count : 0;
        }
    }
    for (size_t node = nodes.size(); node-- > 1;)
        merge(network, totals[node], totals[nodes[node].parent]);
    return totals;
}

} // namespace moduscope
