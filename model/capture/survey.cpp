#include "model/capture/survey.h"

#include "model/core/torch_types.h"
#include "model/graph/program.h"
#include "model/graph/traits.h"

#include <algorithm>
#include <c10/util/accumulate.h>

namespace moduscope {
namespace {

/// For each of the two passes of a drift.
constexpr int64_t driftBudget = 1'000'000'000;

Strings innermostNodes(const Network& network)
{
    const auto& nodes = network.outline().nodes();
    const auto runs = [](const Outline::Node& node) {
        return !node.module->sites.empty() && node.module->kind != ModuleKind::Reshape;
    };
    Strings paths;
    for (auto node = nodes.begin(); node != nodes.end(); ++node) {
        if (runs(*node) && std::none_of(node + 1, nodes.begin() + ptrdiff_t(node->end), runs))
            paths.push_back(node->path);
    }
    return paths;
}

struct Place {
    const std::string* path = nullptr;
    size_t call = 0;
    const Capture::Call* record = nullptr;
};

std::vector<Place> inOrder(const Capture& pass, const Strings& paths)
{
    std::vector<Place> places;
    for (const std::string& path : paths) {
        const auto calls = pass.calls.find(path);
        for (size_t call = 0; calls != pass.calls.end() && call < calls->second.size(); ++call)
            places.push_back({&path, call, &calls->second[call]});
    }
    std::ranges::stable_sort(places, {}, [](const Place& place) { return place.record->order; });
    return places;
}

/// By site: its result may hold the -inf of a mask.
std::vector<bool> maskedSites(const Listing& listing)
{
    std::vector<bool> masked;
    for (const Site& site : listing.sites) {
        const std::string& op = site.op;
        const bool makesMasks = hasTrait(op, Trait::MakesMask);
        const bool handsOn = hasTrait(op, Trait::Reshape) || hasTrait(op, Trait::KeepsMask);
        masked.push_back(makesMasks
                         || (handsOn && std::ranges::any_of(site.sources, [&](SiteId id) {
                                 return size_t(id) < masked.size() && masked[id];
                             })));
    }
    return masked;
}

std::string faultsIn(const Statistics& statistics)
{
    Strings parts;
    if (statistics.nans > 0)
        parts.push_back(groupedDigits(statistics.nans) + " NaN");
    if (statistics.infinities > 0)
        parts.push_back(counted(statistics.infinities, "infinity", "infinities"));
    return join(parts, " and ");
}

std::optional<Survey::NonFinite> firstNonFinite(const Network& network, const NamedTensors& inputs,
                                                const std::vector<Place>& places)
{
    for (const auto& [name, value] : inputs) {
        if (const Statistics given = statisticsOf(value); given.nans > 0)
            return {{{},
                     {},
                     concat("The input ", inQuotes(name), " has ", faultsIn(given), " already.")}};
    }
    const Listing& listing = network.program().listing();
    const std::vector<bool> masked = maskedSites(listing);
    for (const Place& place : places) {
        const Module& module = *network.module(*place.path);
        const bool isMask =
            std::ranges::any_of(module.sites, [&](SiteId site) { return masked[site]; });
        const auto spoilt =
            std::ranges::find_if(place.record->statistics, [&](const Statistics& s) {
                return s.nans > 0 || (s.infinities > 0 && !isMask);
            });
        if (spoilt == place.record->statistics.end())
            continue;
        std::string sentence = concat(describePath(*place.path), " (", module.type(),
                                      ") is the first to give ", faultsIn(*spoilt), '.');
        for (const Module::Slot& slot : module.tensors) {
            if (const std::string faults =
                    faultsIn(statisticsOf(network.tensor(slot.tensor).value));
                !faults.empty())
                sentence += concat(" Its ", slot.name, " has ", faults, '.');
        }
        return {{*place.path, std::string(module.type()), sentence}};
    }
    return std::nullopt;
}

std::vector<Survey::Parameter> parametersOf(const Network& network, const Capture& pass)
{
    Strings names;
    for (const Site& site : network.program().listing().sites)
        names.insert(names.end(), site.weights.begin(), site.weights.end());
    for (const Outline::TensorName& name : network.outline().tensorNames())
        names.push_back(name.name);

    std::vector<Survey::Parameter> parameters;
    std::set<TensorId> listed;
    for (const std::string& name : names) {
        const auto id = network.outline().findTensor(name);
        if (id && pass.parameterGradientNorms.contains(*id) && listed.insert(*id).second)
            parameters.push_back(
                {name, pass.parameterGradientNorms.at(*id), !network.tensor(*id).requiresGrad});
    }
    return parameters;
}

} // namespace

Survey survey(const Network& network, const NamedTensors& inputs, const RunOptions& run,
              const std::optional<Objective>& objective, const Progress& progress)
{
    const Strings paths = innermostNodes(network);
    const Capture measured =
        capture(network, inputs,
                {.run = run, .measuredTaps = paths, .objective = objective, .keepsPartial = true},
                progress);
    const Capture timed =
        capture(network, inputs,
                {.allShapes = true, .run = run, .times = true, .keepsPartial = true}, progress);

    Survey result{.objectiveClass = measured.objectiveClass,
                  .failure = measured.failure,
                  .warnings = measured.warnings};
    const std::vector<Place> places = inOrder(measured, paths);
    for (const auto& [path, call, record] : places) {
        const auto times = timed.calls.find(*path);
        const bool isTimed = times != timed.calls.end() && call < times->second.size();
        if (!record->statistics.empty())
            result.rows.push_back({*path, call, record->statistics.front(),
                                   isTimed ? times->second[call].seconds : 0, record->gradientNorm,
                                   c10::multiply_integers(record->shapes.front())});
    }
    result.firstNonFinite = firstNonFinite(network, inputs, places);
    result.parameters = parametersOf(network, measured);
    return result;
}

Drift drift(const Network& reference, const RunOptions& referenceRun, const Network& other,
            const RunOptions& otherRun, const NamedTensors& inputs, const Progress& progress)
{
    const Strings paths = innermostNodes(reference);
    Strings shared = paths;
    std::erase_if(shared, [&](const std::string& path) { return !other.outline().findNode(path); });
    const Capture expected = capture(
        reference, inputs, {.taps = paths, .run = referenceRun, .budget = driftBudget}, progress);
    const Capture actual =
        capture(other, inputs, {.taps = shared, .run = otherRun, .budget = driftBudget}, progress);

    Drift result{.warnings = actual.warnings};
    for (const auto& [path, call, record] : inOrder(expected, paths)) {
        progress.throwIfCancelled();
        const auto calls = actual.calls.find(*path);
        const Capture::Call* twin = calls != actual.calls.end() && call < calls->second.size()
            ? &calls->second[call]
            : nullptr;
        const bool isComparable = twin != nullptr && twin->shapes.front() == record->shapes.front();
        Drift::Row row{*path, call};
        if (isComparable && !twin->tensors.empty() && !record->tensors.empty())
            row.error =
                relativeError(twin->tensors.front().torch(), record->tensors.front().torch());
        if (!result.first && (!isComparable || row.error.value_or(0) > 0))
            result.first = result.rows.size();
        result.rows.push_back(std::move(row));
    }
    return result;
}

} // namespace moduscope
