#include "model/tuning/suggestion.h"

#include <algorithm>
#include <cmath>
#include <iomanip>

namespace moduscope {
namespace {

constexpr int64_t fewestHeldOut = 30;
/// Either side of the accuracy.
constexpr double widestInterval = 0.15;
/// More than the usual two, since the best of many probes is tested.
constexpr double errorsAboveChance = 3;
constexpr double nearlyPerfect = 0.95;

std::string percent(double fraction)
{
    return concat(std::fixed, std::setprecision(1), 100 * fraction, '%');
}

double accuracyOf(const Probe& probe)
{
    return probe.heldOut.matrix.accuracy();
}

std::string placeOf(const Probe& probe)
{
    return concat(probe.cut.isBefore ? "the " : "", probe.cut.title());
}

} // namespace

Suggestion suggestCut(const Network& network, const ProbeStudy& study)
{
    const std::string everything = selectorUpTo(network, {});
    std::vector<size_t> candidates;
    for (size_t i = 0; i < study.probes.size(); ++i) {
        if (const std::string selector = selectorUpTo(network, study.probes[i].cut);
            !selector.empty() && selector != everything)
            candidates.push_back(i);
    }
    if (candidates.empty())
        return {.reason = "There is no cut to suggest, as no probe has parameters on both sides."};

    const auto accuracyAt = [&](size_t i) { return accuracyOf(study.probes[i]); };
    const Probe& best = study.probes[std::ranges::max(candidates, {}, accuracyAt)];
    const int64_t count = std::ssize(study.split.heldOut);
    const auto errorAt = [&](double fraction) {
        return std::sqrt(fraction * (1 - fraction) / double(count));
    };
    const auto [low, high] = best.heldOut.accuracyInterval;
    if (count < fewestHeldOut || high - low > 2 * widestInterval)
        return {.reason = concat("There is too little data to tell: with ",
                                 counted(count, "held-out sample"),
                                 ", the best probe's accuracy may be anywhere from ", percent(low),
                                 " to ", percent(high), '.')};
    if (accuracyOf(best) < study.chance + errorsAboveChance * errorAt(study.chance))
        return {.reason =
                    concat("The data cannot tell: the best probe's ", percent(accuracyOf(best)),
                           " is not clearly above the ", percent(study.chance),
                           " of guessing, so check the labels or add samples.")};

    // The last stage stays frozen only if it adds something for this data, or leaves little to
    // gain.
    const double lastAccuracy = accuracyAt(candidates.back());
    const bool lastMayStay = lastAccuracy >= accuracyOf(best) || lastAccuracy >= nearlyPerfect;
    const auto chosen =
        std::find_if(candidates.rbegin() + (lastMayStay ? 0 : 1), candidates.rend(), [&](size_t i) {
            return accuracyAt(i) >= accuracyOf(best) - errorAt(accuracyOf(best));
        });
    const Probe& probe = study.probes[*chosen];
    const Probe& last = study.probes[candidates.back()];
    const std::string reason = &probe == &last
        ? concat("Freeze up to ", placeOf(probe),
                 probe.feedsClassifier ? " and train only the head" : "", ": its features give ",
                 percent(accuracyOf(probe)),
                 " on held-out samples, and no earlier stage beats that by more than noise.")
        : concat("Freeze up to ", placeOf(probe), ": its features give ",
                 percent(accuracyOf(probe)), " on held-out samples, against ",
                 percent(lastAccuracy), " at ", placeOf(last),
                 ", so the layers after it add nothing for this data and are the ones to retrain.");
    return {*chosen, selectorUpTo(network, probe.cut), reason};
}

} // namespace moduscope
