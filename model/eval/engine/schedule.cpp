#include "model/eval/engine/schedule.h"

#include "model/data/batch_reader.h"
#include "model/graph/program.h"
#include "model/graph/traits.h"
#include "model/runtime/lanes.h"

#include <algorithm>
#include <numeric>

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

int64_t tokensIn(const Dataset& data, int64_t sample)
{
    return std::max<int64_t>(1, data.lengthOf(sample));
}

/// Of at most `mostTokens` with their padding. `samples` start with the longest. `lanes` is 0
/// unless each core is to run chunks of its own.
std::vector<std::vector<int64_t>>
chunksOfText(const Dataset& data, std::span<const int64_t> samples, int64_t mostTokens, int lanes)
{
    // Starting a batch costs a core about as much as this many tokens.
    constexpr int64_t mostPadding = 12;
    constexpr int64_t fewestTokens = 128;
    int64_t remaining = 0;
    for (const int64_t sample : samples)
        remaining += tokensIn(data, sample);
    std::vector<std::vector<int64_t>> chunks;
    while (!samples.empty()) {
        // The last chunks are small, so that the lanes end together.
        const int64_t room = lanes > 0
            ? std::clamp(remaining / (int64_t{2} * lanes), fewestTokens, mostTokens)
            : mostTokens;
        const int64_t longest = tokensIn(data, samples.front());
        std::vector<int64_t>& chunk = chunks.emplace_back();
        int64_t padding = 0;
        for (const int64_t sample : samples) {
            padding += longest - tokensIn(data, sample);
            if (!chunk.empty()
                && ((std::ssize(chunk) + 1) * longest > room
                    || (lanes > 0 && padding > mostPadding)))
                break;
            chunk.push_back(sample);
            remaining -= tokensIn(data, sample);
        }
        samples = samples.subspan(chunk.size());
    }
    return chunks;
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
    // One core would take too long over an operator of a large model for a prompt cancel.
    constexpr int64_t largestModel = int64_t{2} << 30;
    const int threads = availableThreads();
    const bool mayComputeInLanes = options.run.device.isCpu() && !options.isExact && threads > 1
        && network.byteCount() <= largestModel;
    if (goesByLength && options.batchSize == 0 && takesAnyRows(network)) {
        chunks = chunksOfText(data, samples, options.run.device.isCpu() ? 768 : 16'384,
                              mayComputeInLanes ? threads : 0);
    } else {
        for (auto next = samples.begin(); next != samples.end(); next += std::ssize(chunks.back()))
            chunks.emplace_back(next, next + std::min<int64_t>(usual, samples.end() - next));
    }
    const auto sizeOf = [&](const std::vector<int64_t>& chunk) {
        return std::ssize(chunk) * (goesByLength ? tokensIn(data, chunk.front()) : 1);
    };
    const int64_t whole =
        std::transform_reduce(chunks.begin(), chunks.end(), int64_t{0}, std::plus(), sizeOf);
    timesTheFirst = (whole + sizeOf(chunks.front()) - 1) / sizeOf(chunks.front());

    lanesCompute = mayComputeInLanes && std::ssize(chunks) >= 2 * int64_t{threads};
    if (lanesCompute || (!options.run.device.isCpu() && std::ssize(chunks) >= threads))
        lanes = threads;
}

} // namespace moduscope
