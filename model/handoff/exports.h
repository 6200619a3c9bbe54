#pragma once

#include "model/formats/export.h"
#include "model/handoff/plan.h"

namespace moduscope {

enum class FolderFormat { Peft, HuggingFace };

/// "peft", "hf".
std::string_view formatName(FolderFormat format);

/// Any of the paths may be empty.
struct ExportTargets {
    std::filesystem::path model;
    std::filesystem::path plan;
    /// For regular expressions that match the trainable parameters.
    std::filesystem::path trainable;
    /// If set, `model` is a folder. Otherwise its extension says what it is.
    std::optional<FolderFormat> folder;
    int64_t shardBytes = 5'000'000'000;
};

struct Exported {
    /// Of the model's file. A folder has only its warnings.
    ExportResult result;
    /// Where the plan's changed values are. Empty if there are none.
    std::filesystem::path weights;
    /// Whether the files together have all that the steps have done.
    bool holdsAllEdits = false;
    /// What was checked, in a sentence. Empty if no model was written.
    std::string summary;
};

/// Where a plan's changed values go.
std::filesystem::path planWeightsPath(std::filesystem::path plan);

/// Throws Error, naming the target, unless its extension is that of a format for this network.
void requireExportName(const Network& network, const std::filesystem::path& target);

/// Writes what the steps from `original` to `edited` have made. If one target fails, none is
/// written.
Exported exportAll(const Network& original, const Network& edited, const ExportTargets& targets,
                   const NamedTensors& sample = {}, const Progress& progress = {});

/// What can go back to a training script through the clipboard.
enum class Code { Plan, Expressions, LoraConfig };

/// Throws Error if it would need a file beside it, or cannot say what the steps have done.
std::string codeFor(Code code, const Network& original, const Network& edited,
                    const Progress& progress = {});

} // namespace moduscope
