#include "model/eval/evaluate.h"

#include "model/data/batch_reader.h"
#include "model/eval/feed.h"
#include "model/eval/share.h"
#include "model/eval/tally.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace moduscope {
namespace {

using Clock = std::chrono::steady_clock;

double secondsSince(Clock::time_point start)
{
    return std::chrono::duration<double>(Clock::now() - start).count();
}

/// The labels that only fill up a batch of texts, and so depend on how batches fall.
int64_t paddingIn(const Batch& batch, const Dataset& data)
{
    int64_t padding = data.kind() == Dataset::Kind::Text ? batch.labels.elementCount() : 0;
    for (size_t i = 0; padding > 0 && i < batch.samples.size(); ++i)
        padding -= data.lengthOf(batch.samples[i]);
    return padding;
}

} // namespace

std::vector<int64_t> EvaluationOptions::samplesIn(const Dataset& data) const
{
    const int64_t count = samples.empty() ? data.size() : std::ssize(samples);
    std::vector<int64_t> own;
    for (int64_t i = count * share.index / share.count; i < count * (share.index + 1) / share.count;
         ++i)
        own.push_back(samples.empty() ? i : samples[i]);
    return own;
}

ShareResult evaluateShare(const Network& network, const Dataset& data,
                          const EvaluationOptions& options, const Progress& progress)
{
    network.requireRunnable();
    return inContext(data.path().string(), [&] {
        data.requireLabels();
        const auto start = Clock::now();
        const int64_t samples = std::ssize(options.samplesIn(data));
        ScoreFinder finder(network);
        Tally tally({data.classNames(), data.mergedClasses(), data.size(), options.keepsScores,
                     [&](int64_t sample) {
                         return concat("row ", sample, " (", data.sourceOf(sample), ')');
                     }});
        Strings unreadable;
        int64_t done = 0;
        int64_t padding = 0;
        const auto consume = [&](const Batch& batch, const NamedTensors& outputs) {
            if (!batch.samples.empty()) {
                const bool isFirst = tally.classes() == 0;
                tally.add(batch.samples, finder.find(outputs, labelsOf(batch, data)));
                padding += paddingIn(batch, data);
                // A bad label in the last row should not cost a whole run.
                for (int64_t sample = 0; isFirst && sample < std::ssize(data.labels()); ++sample)
                    tally.checkLabel(data.labels()[sample], sample);
            }
            std::ranges::copy(batch.unreadable, std::back_inserter(unreadable));
            done += std::ssize(batch.samples) + std::ssize(batch.unreadable);
            progress.advance(done, samples);
        };
        Feed::Outcome outcome;
        try {
            progress.advance(0, samples);
            if (samples > 0)
                Feed::run(network, data, options, progress.stop, consume, outcome);
        } catch (const Cancelled&) {
            if (!options.keepsPartial || tally.isEmpty())
                throw;
        }
        ShareResult share = tally.take();
        Evaluation& counts = share.counts;
        counts.ignored -= padding;
        counts.dataSize = samples;
        counts.samplesDone = done;
        counts.unreadable = std::move(unreadable);
        counts.usedPlan = outcome.usedPlan;
        counts.usedCache = outcome.usedCache;
        counts.notes = outcome.notes;
        share.runWarnings = finder.warnings();
        std::ranges::copy(outcome.warnings, std::back_inserter(share.runWarnings));
        counts.seconds = secondsSince(start);
        return share;
    });
}

Evaluation conclude(ShareResult share, const Dataset& data, const RunOptions& run)
{
    return inContext(data.path().string(), [&] {
        const auto start = Clock::now();
        if (share.counts.dataSize == 0)
            fail("this share has none of its ", counted(data.size(), "sample"));
        Strings warnings = data.warnings();
        reportUnreadable(share.counts.unreadable, share.counts.dataSize, warnings);
        const Strings runWarnings = share.runWarnings;
        Evaluation result = summedUp(std::move(share), data.classNames());
        result.seconds += secondsSince(start);
        result.run = run;
        result.truncatedWords = data.truncatedWords();
        if (result.ignored > 0 && result.unit == Unit::Token && data.kind() == Dataset::Kind::Text)
            result.notes.push_back(concat(counted(result.ignored, "token"),
                                          " without a label, such as special tokens and the later "
                                          "parts of words, did not count."));
        else if (result.ignored > 0)
            warnings.push_back(result.ignoredText());
        for (const Strings& more : {warnings, runWarnings})
            std::ranges::copy(more, std::back_inserter(result.warnings));
        return result;
    });
}

Evaluation evaluateWith(const Network& network, const Dataset& data,
                        const EvaluationOptions& options, const Progress& progress)
{
    Evaluation result =
        conclude(evaluateShare(network, data, options, progress), data, options.run);
    if (!options.samples.empty())
        result.chosen = std::exchange(result.dataSize, data.size());
    return result;
}

Evaluation evaluate(const Network& network, const Dataset& data, const RunOptions& run,
                    int64_t batchSize, const Progress& progress)
{
    return evaluateWith(network, data, {.run = run, .batchSize = batchSize}, progress);
}

} // namespace moduscope
