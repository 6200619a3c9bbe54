#include "model/eval/distributed/evaluate_together.h"

#include "model/base/checksum.h"
#include "model/data/fingerprint.h"
#include "model/eval/partition.h"
#include "model/formats/annotations.h"
#include "model/inspect/fingerprint.h"

#include <algorithm>
#include <chrono>

namespace moduscope {
namespace {

/// Ranks that list other samples, or in another order, would count some twice and some never.
std::string fingerprintOfJob(const Network& network, const Dataset& data,
                             const EvaluationOptions& options, const Progress& progress)
{
    std::string text = concat(
        fingerprintOf(network), usageAnnotations(network.origin()), fingerprintOf(data, progress),
        precisionName(options.run.precision), ' ', options.keepsScores, options.includesTrainedOn,
        ' ', join(data.classNames()), data.preprocessing() ? data.preprocessing()->describe() : "");
    for (int64_t sample = 0; sample < data.size(); ++sample)
        text += std::to_string(data.lengthOf(sample)) + ' ';
    for (int64_t sample = 0; sample < data.size(); ++sample)
        text += data.sourceOf(sample) + '\n';
    for (const int64_t label : data.labels())
        text += std::to_string(label) + '\n';
    return sha256OfBytes(text);
}

} // namespace

std::optional<Evaluation> evaluateTogether(RankGroup& group, const Network& network,
                                           const Dataset& data, EvaluationOptions options,
                                           const Progress& progress)
{
    const Launch& launch = group.launch();
    options.partition = {launch.rank, launch.size};
    options.keepsPartial = false;
    options.checksClassOrder &= !network.origin().isHeadUntrained;
    const std::string fingerprint = fingerprintOfJob(network, data, options, {progress.stop});
    const TrainedOn trainedOn = holdOutTrainedOn(network, data, options, {progress.stop});
    const auto start = std::chrono::steady_clock::now();

    const auto onAdvance = [&](int64_t done, int64_t) {
        progress.advance(group.advance(done), data.size());
    };
    std::string own = fingerprint;
    try {
        const PartitionResult result =
            evaluatePartition(network, data, options, {progress.stop, onAdvance});
        own += result.toBytes();
        options.run.device = result.hasFallenBack ? Device() : options.run.device;
    } catch (const Error&) {
        group.advance(0); // another rank's failure, without this one's data as its context
        throw;
    }
    Strings messages = group.gather(std::move(own), progress, data.size());
    if (!launch.isLast())
        return std::nullopt;

    PartitionResult all;
    for (int rank = 0; rank < launch.size; ++rank) {
        const std::string message = std::move(messages[rank]);
        if (!message.starts_with(fingerprint))
            fail("rank ", rank, " has other samples, another model or other options than rank ",
                 launch.rank);
        inContext(concat("rank ", rank), [&] {
            all.append(
                PartitionResult::fromBytes(std::string_view(message).substr(fingerprint.size())));
        });
    }
    // This rank may have begun after the others.
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    all.counts.seconds = std::max(all.counts.seconds, taken.count());
    all.counts.notes.push_back(concat("The samples were shared among ", launch.size, " ranks."));
    return conclude(std::move(all), data, options, trainedOn);
}

} // namespace moduscope
