#include "model/eval/evaluate.h"

#include "model/data/batch_reader.h"
#include "model/eval/feed.h"
#include "model/eval/result_files.h"
#include "model/eval/tally.h"

#include <algorithm>
#include <chrono>

namespace moduscope {
namespace {

Tensor labelsOf(const Batch& batch, const Dataset& data)
{
    if (batch.labels.defined())
        return batch.labels;
    std::vector<int64_t> labels;
    labels.reserve(batch.samples.size());
    for (const int64_t sample : batch.samples)
        labels.push_back(data.labels()[sample]);
    return Tensor::fromIntegers(labels);
}

} // namespace

Evaluation evaluateWith(const Network& network, const Dataset& data,
                        const EvaluationOptions& options, const Progress& progress)
{
    network.requireRunnable();
    return inContext(data.path().string(), [&] {
        if (!data.obstacle().empty())
            fail(data.obstacle());
        if (!data.hasLabels())
            fail("it has no tensor or column named 'labels' with a class for each sample");
        const auto start = std::chrono::steady_clock::now();
        ScoreFinder finder(network);
        Tally tally({data.classNames(), data.mergedClasses(), data.size(), options.keepsScores,
                     [&](int64_t sample) {
                         return concat("row ", sample, " (", data.sourceOf(sample), ')');
                     }});
        Strings unreadable;
        int64_t done = 0;
        const auto consume = [&](const Batch& batch, const NamedTensors& outputs) {
            if (!batch.samples.empty()) {
                const bool isFirst = tally.classes() == 0;
                tally.add(batch.samples, finder.find(outputs, labelsOf(batch, data)));
                // A bad label in the last row should not cost a whole run.
                for (int64_t sample = 0; isFirst && sample < std::ssize(data.labels()); ++sample)
                    tally.checkLabel(data.labels()[sample], sample);
            }
            std::ranges::copy(batch.unreadable, std::back_inserter(unreadable));
            done += std::ssize(batch.samples) + std::ssize(batch.unreadable);
            progress.advance(done, data.size());
        };
        Feed::Outcome outcome;
        try {
            progress.advance(0, data.size());
            Feed::run(network, data, options, progress.stop, consume, outcome);
        } catch (const Cancelled&) {
            if (!options.keepsPartial || tally.isEmpty())
                throw;
        }
        Strings warnings = data.warnings();
        reportUnreadable(unreadable, data.size(), warnings);
        Evaluation result = tally.finish();
        result.seconds =
            std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        result.run = options.run;
        result.samplesDone = done;
        result.unreadable = std::move(unreadable);
        result.usedPlan = outcome.usedPlan;
        result.usedCache = outcome.usedCache;
        result.notes = outcome.notes;
        result.truncatedWords = data.truncatedWords();
        if (result.ignored > 0)
            warnings.push_back(result.ignoredText());
        for (const Strings& more : {warnings, finder.warnings(), outcome.warnings})
            std::ranges::copy(more, std::back_inserter(result.warnings));
        return result;
    });
}

Evaluation evaluate(const Network& network, const Dataset& data, const RunOptions& run,
                    int64_t batchSize, const Progress& progress)
{
    return evaluateWith(network, data, {.run = run, .batchSize = batchSize}, progress);
}

void writePredictions(const Evaluation& evaluation, const Dataset& data, std::ostream& stream)
{
    writePredictions(evaluation, &data, stream);
}

} // namespace moduscope
