#pragma once

#include "model/document/evaluation_result.h"
#include "model/document/hook_runner.h"
#include "model/document/jobs.h"
#include "model/document/prober.h"
#include "model/document/revisions.h"
#include "model/document/tuner.h"
#include "model/project/project.h"

namespace moduscope {

/// What a project keeps of a workspace, as the values that the window works with.
struct ProjectState {
    History history;
    /// That of a project whose model could not be built, so that saving does not forget it.
    std::optional<Architecture> unbuilt;
    std::vector<Hook> pins;
    int64_t pinBudget = 0;
    DataSettings data;
    RunOptions run;
    bool isExact = false;
    std::vector<RunPtr> runs;
    RunPtr reviewed;
    /// The runs are without them.
    DecisionBook decisions;
    /// Null if there is no data, or it cannot be read any more.
    std::shared_ptr<const Dataset> dataset;

    TuningSettings::Values tuning;
    ProbeResultPtr probes;
    bool areProbesCurrent = false;
    std::vector<std::optional<CutCost>> costs;
    std::shared_ptr<const Sweep> sweep;
    bool isSweepCurrent = false;
    std::vector<TuningTrial> trials;
};

struct RestoredProject {
    ProjectState state;
    /// The steps, to be undone one by one, and all that is not as it was saved.
    Revision revision;
    /// Why ProjectState::unbuilt is.
    std::optional<Problem> buildProblem;
};

// Both run on a worker.

/// `fingerprint` is that of the network as it was opened, if the caller knows it.
Project projectOf(const ProjectState& state, const std::string& fingerprint = {});

/// Throws Error only if the model cannot be opened. Whatever else has changed or gone costs a
/// warning: a step that fails is kept, switched off, and a run keeps its results. It takes the runs
/// out of the project one by one, so that memory never holds all of them twice.
/// A `built` network takes the place of the project's model, whose weights it has.
RestoredProject restoreProject(Project& project, const Progress& progress,
                               const Snapshot& built = {});

} // namespace moduscope
