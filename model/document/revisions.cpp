#include "model/document/revisions.h"

#include <algorithm>

namespace moduscope {
namespace {

void addStage(Revision& revision, History& history, const AppliedStepPtr& step)
{
    history.append(step);
    revision.stages.push_back({caption(step->step), history});
    if (step->step.enabled)
        revision.summaries.push_back(step->summary);
    std::ranges::copy(step->warnings, std::back_inserter(revision.warnings));
}

/// `verb` and `done` are like "remove" and "Removed".
Revision revise(const History& history, size_t index, const std::optional<Step>& replacement,
                std::string_view verb, std::string_view done, const Progress& progress)
{
    const std::string title = concat(verb, " step ", index + 1);
    const History revised =
        inContext("cannot " + title, [&] { return history.revised(index, replacement, progress); });
    Revision revision{{{title, revised}}};
    int64_t replayed = 0;
    for (size_t at = index; at < revised.applied; ++at) {
        const AppliedStepPtr& step = revised.steps[at];
        const size_t was = history.find(step->id).value();
        replayed += was != index && step != history.steps[was] && step->step.enabled ? 1 : 0;
        for (const std::string& warning : step->warnings) {
            if (std::ranges::count(history.steps[was]->warnings, warning) == 0)
                revision.warnings.push_back(concat("Step ", at + 1, ": ", warning));
        }
    }
    revision.summaries.push_back(
        concat(done, " step ", index + 1,
               replayed > 0 ? ", and replayed " + counted(replayed, "later step") : "", '.'));
    return revision;
}

} // namespace

Revision addSteps(History history, const Recipe& steps, const std::string& source,
                  const Progress& progress)
{
    Revision revision;
    for (const Step& step : steps) {
        const auto run = [&] { return runStep(history.network(), step, progress); };
        addStage(revision, history,
                 source.empty()
                     ? run()
                     : inContext(concat(source, ": step ", revision.stages.size() + 1), run));
    }
    return revision;
}

Revision addTriedStep(History history, AppliedStepPtr tried, const Progress& progress)
{
    if (tried->before != history.network())
        tried = runStep(history.network(), tried->step, progress);
    Revision revision;
    addStage(revision, history, tried);
    return revision;
}

Revision addPreset(History history, Preset preset, const std::string& path,
                   const Progress& progress)
{
    PresetSteps found = stepsFor(preset, *history.network(), path);
    // The steps' own summaries and warnings would be about a state that nobody gets to see.
    for (const Step& step : found.steps)
        history.append(runStep(history.network(), step, progress));
    return {{{std::move(found.title), std::move(history)}},
            {std::move(found.summary)},
            std::move(found.warnings)};
}

Revision switchStep(const History& history, uint64_t id, bool enabled, const Progress& progress)
{
    const std::optional<size_t> index = history.find(id);
    if (!index || history.steps[*index]->step.enabled == enabled)
        return {};
    Step step = history.steps[*index]->step;
    step.enabled = enabled;
    return revise(history, *index, step, enabled ? "switch on" : "switch off",
                  enabled ? "Switched on" : "Switched off", progress);
}

Revision dropStep(const History& history, uint64_t id, const Progress& progress)
{
    const std::optional<size_t> index = history.find(id);
    return index ? revise(history, *index, std::nullopt, "remove", "Removed", progress)
                 : Revision();
}

} // namespace moduscope
