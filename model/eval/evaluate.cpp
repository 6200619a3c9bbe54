#include "model/eval/evaluate.h"

#include "model/data/batch_reader.h"
#include "model/eval/result_files.h"
#include "model/eval/tally.h"
#include "model/program/runner.h"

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
    Runner runner(network, options.run);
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
        BatchReader reader(data, options.batchSize, options.run.device);
        int64_t done = 0;
        try {
            progress.advance(0, data.size());
            while (const std::optional<Batch> batch = reader.next()) {
                if (!batch->samples.empty()) {
                    const bool isFirst = tally.classes() == 0;
                    tally.add(batch->samples,
                              finder.find(runner.run(batch->inputs, progress).outputs,
                                          labelsOf(*batch, data)));
                    // A bad label in the last row should not cost a whole run.
                    for (int64_t sample = 0; isFirst && sample < std::ssize(data.labels());
                         ++sample)
                        tally.checkLabel(data.labels()[sample], sample);
                }
                done = reader.done();
                progress.advance(done, data.size());
            }
        } catch (const Cancelled&) {
            if (!options.keepsPartial || tally.isEmpty())
                throw;
        }
        Strings warnings = data.warnings();
        reader.report(warnings);
        Evaluation result = tally.finish();
        result.seconds =
            std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        result.run = options.run;
        result.samplesDone = done;
        result.unreadable = reader.unreadable();
        result.truncatedWords = data.truncatedWords();
        if (result.ignored > 0)
            warnings.push_back(result.ignoredText());
        for (const Strings& more : {warnings, finder.warnings(), runner.warnings()})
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
