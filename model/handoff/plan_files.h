#pragma once

#include "model/formats/export.h"
#include "model/handoff/plan.h"

namespace moduscope {

struct ExportTargets {
    std::filesystem::path model;
    std::filesystem::path plan;
};

struct PlannedExport {
    /// With a warning for each step that the plan cannot reproduce.
    ExportResult result;
    /// Empty if no values have changed.
    std::filesystem::path weights;
};

/// Where a plan's changed values go.
std::filesystem::path planWeightsPath(std::filesystem::path plan);

/// exportModel(), with a plan for the steps from `original` to `edited`. If either fails, no file
/// is written.
PlannedExport exportWithPlan(const Network& original, const Network& edited,
                             const ExportTargets& targets, const NamedTensors& sample = {},
                             const Progress& progress = {});

} // namespace moduscope
