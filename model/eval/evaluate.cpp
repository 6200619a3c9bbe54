#include "model/eval/evaluate.h"

#include "model/data/batch_reader.h"
#include "model/data/labels/class_mapping.h"
#include "model/eval/engine/feed.h"
#include "model/eval/metrics/class_order.h"
#include "model/eval/partition.h"
#include "model/eval/tally.h"
#include "model/eval/tasks/detection/detecting.h"
#include "model/eval/tasks/language_model/token_judge.h"
#include "model/inspect/classifier.h"

#include <algorithm>
#include <chrono>
#include <unordered_map>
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

/// By sample: whether the weights were fitted to it. Empty if the data is not that of the fit, as a
/// test set is not although a few of its rows also occur in the training set.
std::vector<bool> samplesOfFit(const Fit& fit, const std::vector<uint64_t>& digests)
{
    std::unordered_map<uint64_t, int64_t> unmatched;
    for (const uint64_t digest : fit.samples)
        ++unmatched[digest];
    std::vector<bool> isFitted;
    isFitted.reserve(digests.size());
    for (const uint64_t digest : digests)
        isFitted.push_back(unmatched[digest]-- > 0);
    const auto matches = size_t(std::count(isFitted.begin(), isFitted.end(), true));
    return 2 * matches >= std::min(fit.samples.size(), digests.size()) ? isFitted
                                                                       : std::vector<bool>();
}

int64_t samplesForOrder(const Dataset& data)
{
    return std::max<int64_t>(512, 10 * data.classOrder().classes);
}

Strings notesOnOtherClasses(const Findings& findings)
{
    const bool hasOthers = std::ranges::any_of(findings.found, [&](const Object& one) {
        return !std::ranges::binary_search(findings.classes, one.classId);
    });
    return hasOthers ? Strings{"Boxes of classes that the data does not have are left out."}
                     : Strings();
}

/// Where the numbers of classes seem to differ, a few samples of each show what to ask.
void askAboutClassesEarly(const Network& network, const Dataset& data, EvaluationOptions options,
                          const Progress& progress)
{
    const int64_t classes = data.classOrder().classes;
    const int64_t count = samplesForOrder(data);
    if (classes == 0 || classes == likelyClassCount(network) || data.size() <= 2 * count)
        return;
    options.samples = spreadOver(data, count);
    options.cache.reset();
    options.keepsPartial = false;
    conclude(evaluatePartition(network, data, options, progress), data, options, {});
}

} // namespace

std::vector<int64_t> EvaluationOptions::samplesIn(const Dataset& data) const
{
    const int64_t count = samples.empty() ? data.size() : std::ssize(samples);
    std::vector<int64_t> own;
    for (int64_t i = count * partition.index / partition.count;
         i < count * (partition.index + 1) / partition.count; ++i)
        own.push_back(samples.empty() ? i : samples[i]);
    return own;
}

TrainedOn holdOutTrainedOn(const Network& network, const Dataset& data, EvaluationOptions& options,
                           const Progress& progress)
{
    if (network.origin().fits.empty())
        return {};
    std::vector<int64_t> unseen = EvaluationOptions{.samples = options.samples}.samplesIn(data);
    const int64_t all = std::ssize(unseen);
    for (const Fit& fit : network.origin().fits) {
        if (const std::vector<bool> isFitted = samplesOfFit(fit, data.digests(progress));
            !isFitted.empty())
            std::erase_if(unseen, [&](int64_t sample) { return isFitted[sample]; });
    }
    const TrainedOn trainedOn{all - std::ssize(unseen),
                              unseen.empty() || options.includesTrainedOn};
    if (trainedOn.count > 0 && !trainedOn.areIncluded)
        options.samples = std::move(unseen);
    return trainedOn;
}

PartitionResult evaluatePartition(const Network& network, const Dataset& data,
                                  const EvaluationOptions& options, const Progress& progress)
{
    network.requireRunnable();
    return inContext(data.path().string(), [&] {
        data.requireLabels();
        const auto start = Clock::now();
        const int64_t samples = std::ssize(options.samplesIn(data));
        ScoreFinder finder(network, data);
        Tally tally({data.classNames(), data.mergedClasses(), data.size(), options.keepsScores,
                     [&](int64_t sample) {
                         return concat("row ", sample, " (", data.sourceOf(sample), ')');
                     }});
        std::optional<LanguageHead> head;
        Feed::Digest digest;
        const int64_t vocabulary = std::ssize(data.classNames());
        if (data.taskName() == languageModel().name()) {
            head.emplace(network, options.run, !options.isExact, LanguageHead::Outputs::LastBlock);
            digest = [&](const Batch& batch, const NamedTensors& outputs,
                         const std::stop_token& stop) {
                return judgeTokens(head.value(), outputs, batch.labels, stop);
            };
        }
        Strings unreadable;
        int64_t done = 0;
        int64_t padding = 0;
        const auto* boxed = dynamic_cast<const BoxedImages*>(&data);
        const auto objects = boxed != nullptr ? std::make_shared<Findings>() : nullptr;
        const auto consume = [&](const Batch& batch, const NamedTensors& outputs) {
            if (objects) {
                data.requireNoQuestion();
                addFindings(network, *boxed, batch.samples, outputs, *objects);
            } else if (!batch.samples.empty()) {
                const bool isFirst = tally.classes() == 0;
                const Scored scored = head ? Scored{.task = &languageModel(),
                                                    .labels = batch.labels,
                                                    .verdicts = outputs,
                                                    .judgedClasses = vocabulary}
                                           : finder.find(outputs, labelsOf(batch, data));
                if (const int64_t classes = scored.classes(); isFirst && !data.hasTags()
                    && data.classOrder().isGuessed && data.classOrder().classes > classes)
                    requireClassOrder({}, data, classes);
                tally.add(batch.samples, scored);
                padding += paddingIn(batch, data);
                // A bad label in the last row should not cost a whole run.
                for (int64_t sample = 0; isFirst && sample < std::ssize(data.labels()); ++sample)
                    tally.checkLabel(data.labels()[sample], sample);
                // Only now, as no answer would mend labels that do not fit.
                data.requireNoQuestion();
            }
            std::ranges::copy(batch.unreadable, std::back_inserter(unreadable));
            done += std::ssize(batch.samples) + std::ssize(batch.unreadable);
            progress.advance(done, samples);
        };
        Feed::Outcome outcome;
        try {
            progress.advance(0, samples);
            if (samples > 0)
                Feed::run(head ? head->body() : network, data, options, progress.stop, consume,
                          outcome, digest);
        } catch (const Cancelled&) {
            if (!options.keepsPartial
                || (objects ? std::ranges::all_of(objects->truths, &Object::isCrowd)
                            : tally.isEmpty()))
                throw;
        }
        PartitionResult partition = tally.take();
        Evaluation& counts = partition.counts;
        if (objects) {
            counts.task = &detection();
            counts.findings = objects;
        }
        counts.ignored = head ? 0 : counts.ignored - padding;
        counts.dataSize = samples;
        counts.samplesDone = done;
        counts.unreadable = std::move(unreadable);
        counts.wasOptimised = outcome.wasOptimised;
        counts.usedCache = outcome.usedCache;
        counts.notes = outcome.notes;
        std::ranges::copy(finder.notes(), std::back_inserter(counts.notes));
        partition.runWarnings = outcome.warnings;
        partition.hasFallenBack = outcome.hasFallenBack;
        counts.seconds = secondsSince(start);
        return partition;
    });
}

Evaluation conclude(PartitionResult partition, const Dataset& data,
                    const EvaluationOptions& options, const TrainedOn& trainedOn)
{
    return inContext(data.path().string(), [&] {
        const auto start = Clock::now();
        if (partition.counts.dataSize == 0)
            fail("this rank has none of its ", counted(data.size(), "sample"));
        Strings warnings = data.warnings();
        reportUnreadable(partition.counts.unreadable, partition.counts.dataSize, warnings);
        const Strings runWarnings = partition.runWarnings;
        const int64_t classes = data.hasTags() ? std::ssize(data.tagsOf(0))
            : partition.takesAnyClasses        ? 0
                                               : partition.classes;
        if (const auto& findings = partition.counts.findings) {
            findings->setClasses(data.judgedClasses(), data.classNames());
            partition.counts.thresholds = options.thresholds;
            std::ranges::copy(notesOnOtherClasses(*findings),
                              std::back_inserter(partition.counts.notes));
        }
        const bool labelsAreNames = std::ranges::any_of(data.mapping(), [](const MappedLabel& one) {
            return one.id >= 0 && !one.label.starts_with(std::to_string(*one.id));
        });
        const Device device = partition.hasFallenBack ? Device() : options.run.device;
        Evaluation result = summedUp(std::move(partition), data.classNames(), labelsAreNames);
        if (options.checksClassOrder && data.hasTags())
            requireTagOrder(result, data);
        else if (options.checksClassOrder)
            requireClassOrder(result.matrix, data, classes);
        result.seconds += secondsSince(start);
        result.run = options.run;
        result.run.device = device;
        if (device.isCpu() && options.run.precision == Precision::Tf32) {
            result.run.precision = Precision::Full;
            result.notes.emplace_back("The CPU has no TF32, so it computed in float32.");
        }
        result.preprocessing = data.preprocessing();
        if (std::ssize(data.modelClassNames()) == classes && !data.hasTokensAsClasses())
            result.modelClassNames = data.modelClassNames();
        if (!options.samples.empty())
            result.chosen = std::exchange(result.dataSize, data.size());
        if (trainedOn.count > 0 && trainedOn.areIncluded) {
            warnings.push_back(concat("The model's weights were fitted to ",
                                      groupedDigits(trainedOn.count),
                                      " of these samples, so this is no held-out result."));
        } else if (trainedOn.count > 0) {
            result.trainedOn = trainedOn.count;
            result.notes.push_back(concat("Left out ", counted(trainedOn.count, "sample"),
                                          " that the model's weights were fitted to."));
        }
        result.truncatedWords = data.truncatedWords();
        if (result.ignored > 0)
            result.notes.push_back(result.task->ignoredNote(result, data));
        for (const Strings& more : {warnings, runWarnings})
            std::ranges::copy(more, std::back_inserter(result.warnings));
        return result;
    });
}

Evaluation evaluateWith(const Network& network, const Dataset& data,
                        const EvaluationOptions& options, const Progress& progress)
{
    network.requireRunnable();
    EvaluationOptions own = options;
    own.checksClassOrder &= !network.origin().isHeadUntrained;
    if (own.checksClassOrder)
        askAboutClassesEarly(network, data, own, progress);
    const TrainedOn trainedOn = holdOutTrainedOn(network, data, own, progress);
    return conclude(evaluatePartition(network, data, own, progress), data, own, trainedOn);
}

void askAboutBetterOrder(const Network& network, const Dataset& data, const RunOptions& run,
                         const Progress& progress)
{
    if (!data.classOrder().isGuessed || data.hasTags() || network.origin().isHeadUntrained)
        return;
    const EvaluationOptions options{
        .run = run, .checksClassOrder = false, .samples = spreadOver(data, samplesForOrder(data))};
    PartitionResult partition = evaluatePartition(network, data, options, progress);
    const int64_t classes = partition.classes;
    const ConfusionMatrix matrix = conclude(std::move(partition), data, options, {}).matrix;
    if (!betterOrder(matrix).empty())
        inContext(data.path().string(), [&] { requireClassOrder(matrix, data, classes); });
}

Evaluation evaluate(const Network& network, const Dataset& data, const RunOptions& run,
                    int64_t batchSize, const Progress& progress)
{
    return evaluateWith(network, data, {.run = run, .batchSize = batchSize}, progress);
}

} // namespace moduscope
