#include "model/ranks/evaluate_together.h"

#include "model/eval/share.h"
#include "model/io/checksum.h"

#include <algorithm>
#include <chrono>

namespace moduscope {
namespace {

/// Ranks that list other samples, or in another order, would count some twice and some never.
std::string fingerprintOf(const Network& network, const Dataset& data,
                          const EvaluationOptions& options)
{
    std::string text = concat(network.byteCount(), ' ', precisionName(options.run.precision), ' ',
                              options.keepsScores, ' ', join(data.classNames()));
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
    options.share = {launch.rank, launch.size};
    options.keepsPartial = false;
    const std::string fingerprint = fingerprintOf(network, data, options);
    const auto start = std::chrono::steady_clock::now();

    const auto onAdvance = [&](int64_t done, int64_t) {
        progress.advance(group.advance(done), data.size());
    };
    std::string own = fingerprint;
    try {
        own += evaluateShare(network, data, options, {progress.stop, onAdvance}).toBytes();
    } catch (const Error&) {
        group.advance(0); // another rank's failure, without this one's data as its context
        throw;
    }
    Strings messages = group.gather(std::move(own), progress, data.size());
    if (!launch.isLast())
        return std::nullopt;

    ShareResult all;
    for (int rank = 0; rank < launch.size; ++rank) {
        const std::string message = std::move(messages[rank]);
        if (!message.starts_with(fingerprint))
            fail("rank ", rank, " has other samples, another model or other options than rank ",
                 launch.rank);
        inContext(concat("rank ", rank), [&] {
            all.append(
                ShareResult::fromBytes(std::string_view(message).substr(fingerprint.size())));
        });
    }
    // This rank may have begun after the others.
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    all.counts.seconds = std::max(all.counts.seconds, taken.count());
    all.counts.notes.push_back(concat("The samples were shared among ", launch.size, " ranks."));
    return conclude(std::move(all), data, options.run);
}

} // namespace moduscope
