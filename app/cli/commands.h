#pragma once

#include "app/cli/arguments.h"
#include "model/base/json.h"
#include "model/capture/objective.h"
#include "model/core/device.h"
#include "model/core/selector.h"
#include "model/diagnosis/corrections.h"
#include "model/diagnosis/slices.h"
#include "model/eval/evaluate.h"
#include "model/transforms/recipe.h"

namespace moduscope::cli {

inline constexpr int interruptedStatus = 130;

/// What a command has to say. Nothing is printed before it has succeeded, so a failure leaves
/// one message and nothing else.
struct Output {
    /// For stdout, one or the other.
    OrderedJson json;
    std::string text;
    /// For stderr, or for the JSON object.
    Strings notes;
    Strings warnings;

    /// The exit status: 1 if `check` has found offenders.
    int status = 0;
    /// Of several ranks, only the last one prints.
    bool isSilent = false;

    void note(const Strings& more) { notes.insert(notes.end(), more.begin(), more.end()); }
    void warn(const Strings& more) { warnings.insert(warnings.end(), more.begin(), more.end()); }
};

RunOptions runOptions(const Arguments& arguments);
EvaluationOptions evaluationOptions(const Arguments& arguments);
Objective objectiveOf(const Arguments& arguments);
/// Reads --input, and notes how.
NamedTensors readInputFile(const Network& network, const Arguments& arguments, Output& output);

/// What led to an edited network.
struct Provenance {
    /// Only where a plan, a folder or a drift is asked for, as it may hold a second copy of the
    /// weights.
    std::optional<Network> original;
    /// The network to open data for. See Transform::bearsOnData.
    std::optional<Network> reader;
    Recipe recipe;
    /// Those of a project.
    DecisionBook decisions;
};

/// Applies a step in place and notes what it did. Returns it as a recipe would keep it.
Step applyNoted(Network& network, const std::string& place, const Step& step,
                const Progress& progress, Output& output);

/// Opens the model and applies the edits.
Network loadEdited(const Arguments& arguments, const Progress& progress, Output& output,
                   Provenance* provenance = nullptr);

/// Opens --data with a project's corrections, and notes how it is read. It lets go of
/// `provenance.reader`.
std::shared_ptr<const Dataset> openData(Provenance& provenance, const Arguments& arguments,
                                        const Progress& progress, Output& output);

/// Writes -o, --plan and --trainable, and says so in both the text and the JSON object.
void addExport(const Network& network, const Provenance& provenance, const Arguments& arguments,
               const Progress& progress, Output& output);

/// Adds to both the text and the JSON object.
void addSlices(const std::vector<Slice>& slices, Output& output);
void addRunningCost(const Network& network, const Dataset& data, const RunOptions& run,
                    const Progress& progress, Output& output);

// Parts of `inspect`. Each adds to both the text and the JSON object.
void addContents(const Network& network, Output& output);
void addHealth(const Network& network, const Selection& selection, const Progress& progress,
               Output& output);
void addComparison(const Network& network, const Selection& selection, const Arguments& arguments,
                   const Progress& progress, Output& output);

void runImport(const Arguments& arguments, const Progress& progress, Output& output);
void runInspect(const Arguments& arguments, const Progress& progress, Output& output);
void runCheck(const Arguments& arguments, const Progress& progress, Output& output);
void runExport(const Arguments& arguments, const Progress& progress, Output& output);
void runCapture(const Arguments& arguments, const Progress& progress, Output& output);
void runLayers(const Arguments& arguments, const Progress& progress, Output& output);
void runCompare(const Arguments& arguments, const Progress& progress, Output& output);
void runSweep(const Arguments& arguments, const Progress& progress, Output& output);
void runProbe(const Arguments& arguments, const Progress& progress, Output& output);
void runTrial(const Arguments& arguments, const Progress& progress, Output& output);
void runPrompt(const Arguments& arguments, const Progress& progress, Output& output);
void runMemory(const Arguments& arguments, const Progress& progress, Output& output);
void runReport(const Arguments& arguments, const Progress& progress, Output& output);
void runEval(const Arguments& arguments, const Progress& progress, Output& output);
void runMistakes(const Arguments& arguments, const Progress& progress, Output& output);
void runEmbed(const Arguments& arguments, const Progress& progress, Output& output);
void runShrink(const Arguments& arguments, const Progress& progress, Output& output);

} // namespace moduscope::cli
