#pragma once

#include "model/core/binding.h"
#include "model/data/dataset.h"
#include "model/diagnosis/corrections.h"
#include "model/project/studies.h"
#include "model/transforms/recipe.h"

namespace moduscope {

/// A hook that is kept up to date.
struct Pin {
    enum class Role { Output, Input, Gradient };

    std::string path;
    Role role = Role::Output;
};

struct ProjectRun {
    int number = 0;
    std::shared_ptr<const Evaluation> evaluation;
    /// If not empty, a file that has the evaluation already, for the project to refer to.
    std::filesystem::path file;

    /// For people: the model's file name, the steps that were on, and a trial's settings.
    std::string model;
    Strings steps;
    std::string trial;
    /// Of the model. 0 if it is not known.
    int64_t bytes = 0;
    /// The first so many steps of the project's recipe give the network that was run. Nothing if
    /// none do.
    std::optional<size_t> stepsBefore;
    /// The step after those sets the weights that this trial has tuned.
    bool isKept = false;

    DataSettings data;
    std::string dataFingerprint;
    /// Of predictions that were made elsewhere: those of PredictionFiles, and the label map.
    std::array<std::filesystem::path, 4> predictionFiles;
};

/// All that a window needs to go on where another has stopped. See docs/reference/project-files.md.
struct Project {
    std::filesystem::path model;
    std::string key;
    /// Set if the model is a file of weights that was built into one.
    std::optional<Architecture> architecture;
    /// Of the file as it was opened, and of the network after the recipe. See fingerprintOf().
    std::string fingerprint;
    std::string editedFingerprint;
    Recipe recipe;
    std::vector<Pin> pins;
    int64_t pinBudget = 1'000'000'000;
    DataSettings data;
    RunOptions run;
    bool isExact = false;
    std::vector<ProjectRun> runs;
    /// The number of the run under review, or 0.
    int reviewed = 0;
    /// The runs are as their data labels them.
    DecisionBook decisions;
    /// Only loadProject() reads them.
    Studies studies;
    /// Of an autosave: the project that it has newer changes to, if any.
    std::filesystem::path savedAs;

    /// Compares the model's file as it is now with what the project knows. Returns a warning, or
    /// nothing if it is the same. If the file has the edits already, they are switched off.
    std::optional<std::string> adaptTo(const Network& opened);
};

/// Which files a project takes in, instead of referring to them.
struct Enclosing {
    /// Those that travel with a step.
    bool ofSteps = true;
    /// Any that lie in this folder, as it will not last.
    std::filesystem::path folder;
};

/// By its content. False for anything that cannot be read.
bool isProject(const std::filesystem::path& path);

// Their errors name the file.

/// The old file stays whole until the new one is.
void saveProject(const Project& project, const std::filesystem::path& path,
                 const Enclosing& enclosing = {}, const Progress& progress = {});
/// The files that it has taken in are written into `folder`, which is made if need be.
Project loadProject(const std::filesystem::path& path, const std::filesystem::path& folder,
                    const Progress& progress = {});
/// Likewise, but of the runs, which can take gigabytes, only the last with the model's present
/// weights is read.
Project loadProjectWithLastRun(const std::filesystem::path& path,
                               const std::filesystem::path& folder, const Progress& progress = {});
/// Without its runs' evaluations, and with each path as the project writes it.
Project skimProject(const std::filesystem::path& path);

} // namespace moduscope
