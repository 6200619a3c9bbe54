#pragma once

#include "model/eval/sweep.h"
#include "model/tuning/cut_cost.h"
#include "model/tuning/fine_tuning.h"
#include "model/tuning/probe.h"

#include <memory>
#include <optional>

namespace moduscope {

/// The probes, the sweep and the trials of a project. A study is current if it describes the
/// project's model after all its steps, on the project's data.
struct Studies {
    struct Trial {
        /// The number of the run that has its held-out result.
        int run = 0;
        /// Without its tensors, its evaluation and its batches.
        std::shared_ptr<const Tuning> tuning;
        /// The step that sets its weights. Empty if they could not be written.
        Recipe keep;
    };

    /// Of these, the split, the batch size and the optimiser are kept.
    TuningOptions settings;
    /// That of the data, if a study is current. See fingerprintOf().
    std::string dataFingerprint;

    /// Without its head's tensors, which `install` refers to.
    std::shared_ptr<const ProbeStudy> probes;
    bool areProbesCurrent = false;
    /// The steps that make a probe the model's head. Empty if none can be.
    Recipe install;
    /// With nothing frozen, then at each probe's cut.
    std::vector<std::optional<CutCost>> costs;

    std::shared_ptr<const Sweep> sweep;
    bool isSweepCurrent = false;

    std::vector<Trial> trials;
};

} // namespace moduscope
