#pragma once

#include "model/document/history.h"
#include "model/transforms/presets.h"

namespace moduscope {

/// What a request makes of a history. It is worked out on a worker, and throws to change nothing.
struct Revision {
    /// Each is one undo.
    struct Stage {
        std::string title;
        History history;
    };

    std::vector<Stage> stages;
    Strings summaries;
    Strings warnings;
};

/// One stage for each step. Errors name the `source` file, if there is one, and the step's number.
Revision addSteps(History history, const Recipe& steps, const std::string& source,
                  const Progress& progress);
/// Takes over the result of a trial, unless that was made on another network.
Revision addTriedStep(History history, AppliedStepPtr tried, const Progress& progress);
Revision addPreset(History history, Preset preset, const std::string& path,
                   const Progress& progress);

// These two do nothing if the step is no longer among the applied ones.
Revision switchStep(const History& history, uint64_t id, bool enabled, const Progress& progress);
Revision dropStep(const History& history, uint64_t id, const Progress& progress);

} // namespace moduscope
