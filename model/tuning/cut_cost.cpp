#include "model/tuning/cut_cost.h"

#include "model/data/upload.h"
#include "model/runtime/batch_rows.h"
#include "model/runtime/device_status.h"
#include "model/runtime/fallback.h"
#include "model/runtime/page_keeper.h"
#include "model/transforms/transform.h"
#include "model/tuning/trainee.h"

#include <chrono>
#include <numeric>

namespace moduscope {
namespace {

using Clock = std::chrono::steady_clock;

Batch firstReadable(const Dataset& data, const TuningOptions& options)
{
    for (int64_t first = 0; first < data.size();) {
        std::vector<int64_t> samples(std::min(options.batchSize, data.size() - first));
        std::iota(samples.begin(), samples.end(), first);
        Batch batch = readFor(options.run.device, data, samples);
        if (!batch.samples.empty())
            return batch;
        first += std::ssize(batch.unreadable);
    }
    fail("no sample could be read");
}

CutCost measureOnDevice(const Network& network, const Dataset& data, const Cut& cut,
                        const TuningOptions& options, const Progress& progress)
{
    network.requireRunnable();
    Network frozen = network;
    for (const Step& step : stepsToFreezeUpTo(network, cut))
        frozen = applyStep(frozen, step, {progress.stop}).network;
    CutCost cost{.trainableParameters = frozen.countParameters().trainable};
    if (cost.trainableParameters == 0)
        return cost;

    const PageKeeper pages;
    const Batch first = firstReadable(data, options);
    const int64_t have = std::ssize(first.samples);
    // Every model has a class 0.
    const Tensor labels(labelsOf(first, data).torch().clamp(0, 0));
    TuningOptions gentle = options;
    gentle.learningRate = gentle.headRate = 1e-8;
    Trainee trainee(frozen, data, first, gentle, progress);
    const auto step = [&](int64_t rows, int64_t* savedBytes) {
        const Batch batch{rowsOf(first.inputs, have, 0, rows)};
        const auto start = Clock::now();
        Trainee::Pieces pieces;
        trainee.prepare(batch, rowsOf({{"labels", labels}}, have, 0, rows).front().value, pieces,
                        progress);
        trainee.step(pieces, progress, savedBytes);
        return std::chrono::duration<double>(Clock::now() - start).count();
    };

    // Two samples show how many will fit. The backward pass needs room too.
    const int64_t few = std::min<int64_t>(2, options.batchSize);
    int64_t bytesOfFew = 0;
    step(few, &bytesOfFew);
    const int64_t free = statusOf(options.run.device).freeBytes.value_or(INT64_MAX);
    const int64_t rows = std::clamp(free / 3 / (bytesOfFew / few + 1), few, options.batchSize);
    const double scale = double(options.batchSize) / double(rows);

    int64_t bytes = 0;
    step(rows, &bytes);
    // The least of a few, as other work only ever adds to a time.
    constexpr int mostSteps = 5;
    constexpr double enoughSeconds = 0.25;
    double least = step(rows, nullptr);
    for (int done = 1; done < mostSteps && done * least < enoughSeconds; ++done)
        least = std::min(least, step(rows, nullptr));

    cost.gradientBytes = trainee.optimiser().gradientBytes();
    cost.optimiserBytes = trainee.optimiser().stateBytes();
    cost.activationBytes = int64_t(double(bytes) * scale);
    cost.stepSeconds = least * scale;
    cost.isTimeScaled = rows < options.batchSize;
    return cost;
}

} // namespace

CutCost measureCut(const Network& network, const Dataset& data, const Cut& cut,
                   const TuningOptions& options, const Progress& progress)
{
    CutCost cost;
    Strings unheard; // a trial would take the same device, and say why
    runWithFallback(network, options.run, unheard, [&](const RunOptions& run) {
        TuningOptions own = options;
        own.run = run;
        cost = measureOnDevice(network, data, cut, own, progress);
    });
    return cost;
}

} // namespace moduscope
