#pragma once

// What the files that declare the commands have in common.

#include "app/cli/arguments.h"

#include <CLI/CLI.hpp>

namespace moduscope::cli {

inline constexpr const char* keyHelp =
    "The network to take from a nested checkpoint, such as ema; . is all of it";
inline constexpr const char* dataHelp =
    "Class folders of images or sounds; a table or a CoNLL file; images with masks; COCO's .json "
    "or YOLO's data.yaml; tensors as .npz, .safetensors or .pt; IDX files; or plain text for a "
    "language model";
inline constexpr const char* jsonHelp = "Print one JSON object and nothing else";

/// A command that takes a model, edits to it and --json.
CLI::App* addCommand(CLI::App& app, const char* name, Arguments::Command command,
                     const char* description, Arguments& arguments);
void addConstructorOptions(CLI::App& sub, Strings& arguments, Strings& inputShapes);
void addRunOptions(CLI::App& sub, Arguments& arguments);
void addTokenizer(CLI::App& sub, DataOptions& options);
void addDataOptions(CLI::App& sub, DataOptions& options);
void addTask(CLI::App& sub, DataOptions& options);
void addOptimiser(CLI::App& sub, Arguments& arguments);
void addSelect(CLI::App& sub, Arguments& arguments, const char* help);
void addLabelMap(CLI::App& sub, Arguments& arguments);
void addScoreKind(CLI::App& sub, Arguments& arguments);
void addExact(CLI::App& sub, Arguments& arguments);
void addCacheSize(CLI::App& sub, Arguments& arguments);
/// The options of a command that runs the model on data.
void addRunAndDataOptions(CLI::App& sub, Arguments& arguments);

/// eval, compare, sweep, shrink, report, mistakes and embed.
void addEvaluationCommands(CLI::App& app, Arguments& arguments);
/// probe and trial.
void addTuningCommands(CLI::App& app, Arguments& arguments);

} // namespace moduscope::cli
