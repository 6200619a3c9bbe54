#include "model/core/training_state.h"

#include <array>

namespace moduscope {

TrainingMemory trainingMemory(const Network& network)
{
    std::vector<bool> isCounted(network.tensorCount());
    int64_t bytes = 0;
    for (const Outline::TensorName& name : network.outline().tensorNames()) {
        const TensorEntry& entry = network.tensor(name.tensor);
        if (entry.isParameter() && entry.requiresGrad && !isCounted[name.tensor])
            bytes += entry.value.byteCount();
        isCounted[name.tensor] = true;
    }
    return {bytes, 2 * bytes};
}

StatisticsState statisticsState(const Network& network, size_t namesBegin, size_t namesEnd)
{
    bool hasHeld = false;
    bool hasUpdating = false;
    for (size_t index = namesBegin; index < namesEnd; ++index) {
        const Outline::TensorName& name = network.outline().tensorNames()[index];
        const TensorEntry& entry = network.tensor(name.tensor);
        if (!entry.isParameter() && isStatistic(name.name))
            (entry.held ? hasHeld : hasUpdating) = true;
    }
    if (hasHeld)
        return hasUpdating ? StatisticsState::PartlyHeld : StatisticsState::Held;
    return hasUpdating ? StatisticsState::Updating : StatisticsState::None;
}

std::string_view stateName(StatisticsState state)
{
    return std::array{"", "updating", "held", "partly held"}.at(size_t(state));
}

std::optional<bool> isTrained(const Network& network, const Outline::TensorName& name)
{
    const TensorEntry& entry = network.tensor(name.tensor);
    if (entry.isParameter())
        return entry.value.isDifferentiable() ? std::optional(entry.requiresGrad) : std::nullopt;
    return isStatistic(name.name) ? std::optional(!entry.held) : std::nullopt;
}

bool hasTies(const Network& network)
{
    std::vector<bool> isNamed(network.tensorCount());
    for (const Outline::TensorName& name : network.outline().tensorNames()) {
        if (isNamed[name.tensor])
            return true;
        isNamed[name.tensor] = true;
    }
    return false;
}

} // namespace moduscope
