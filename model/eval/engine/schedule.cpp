#include "model/eval/engine/schedule.h"

#include "model/data/batch_reader.h"
#include "model/graph/program.h"
#include "model/graph/traits.h"
#include "model/runtime/lanes.h"

#include <algorithm>

namespace moduscope {
namespace {

/// Whether the file says that batches may differ in size, or says nothing.
bool takesAnyRows(const Network& network)
{
    const std::vector<InputSpec>& inputs = network.program().listing().inputs;
    return inputs.empty() || !inputs.front().recordedShape
        || (inputs.front().dimensions && !inputs.front().dimensions->empty()
            && inputs.front().dimensions->front().size < 0);
}

} // namespace

Schedule::Schedule(const Network& network, const Dataset& data, const EvaluationOptions& options)
{
    std::vector<int64_t> samples = options.samplesIn(data);
    if (samples.empty())
        return;

    // Texts of like length need little padding. The longest come first, to show early whether
    // the memory is enough.
    const bool goesByLength = !options.isExact && data.lengthOf(samples.front()) > 0;
    if (goesByLength)
        std::ranges::stable_sort(samples, std::greater(),
                                 [&](int64_t sample) { return data.lengthOf(sample); });
    int64_t usual = options.batchSize > 0 ? std::min(options.batchSize, data.mostRows())
                                          : chooseBatchSize(data, options.run.device);
    // A transformer's patches fill a matrix product by themselves, so fewer images do as well, and
    // stay nearer the core.
    const bool isTransformer =
        std::ranges::any_of(network.program().listing().sites,
                            [](const Site& site) { return hasTrait(site.op, Trait::LayerNorm); });
    if (options.batchSize == 0 && !options.isExact && options.run.device.isCpu() && isTransformer
        && data.kind() == Dataset::Kind::Images)
        usual = std::max<int64_t>(1, usual / 4);
    const bool fillsWithTokens = goesByLength && options.batchSize == 0 && takesAnyRows(network);
    const int64_t tokens = options.run.device.isCpu() ? 768 : 16'384;
    for (auto next = samples.begin(); next != samples.end();) {
        const int64_t rows =
            fillsWithTokens ? tokens / std::max<int64_t>(1, data.lengthOf(*next)) : usual;
        const auto end = next + std::clamp<int64_t>(rows, 1, samples.end() - next);
        chunks.emplace_back(next, end);
        next = end;
    }

    // One core would take too long over an operator of a large model for a prompt cancel.
    constexpr int64_t largestModel = int64_t{2} << 30;
    const int threads = availableThreads();
    lanesCompute = options.run.device.isCpu() && !options.isExact && threads > 1
        && network.byteCount() <= largestModel && std::ssize(chunks) >= 2 * int64_t{threads};
    if (lanesCompute || (!options.run.device.isCpu() && std::ssize(chunks) >= threads))
        lanes = threads;
}

} // namespace moduscope
