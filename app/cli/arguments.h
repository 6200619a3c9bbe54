#pragma once

#include "model/compression/shrink.h"
#include "model/core/binding.h"
#include "model/data/dataset.h"
#include "model/eval/engine/cache.h"
#include "model/handoff/exports.h"
#include "model/import/importer.h"
#include "model/language/prompt.h"
#include "model/transforms/step.h"
#include "model/tuning/fine_tuning.h"
#include "model/tuning/memory_estimate.h"

namespace moduscope::cli {

struct Arguments {
    enum class Command {
        Inspect,
        Export,
        Capture,
        Eval,
        Import,
        Check,
        Layers,
        Compare,
        Report,
        Sweep,
        Probe,
        Trial,
        Prompt,
        Memory,
        Mistakes,
        Embed,
        Shrink
    };
    /// A step from --freeze or --unfreeze, or the path of a recipe.
    using EditSource = std::variant<Step, std::filesystem::path>;

    Command command = Command::Inspect;
    std::filesystem::path model;
    std::string key;
    Architecture architecture;
    /// In the order given.
    std::vector<EditSource> edits;
    /// From --scores-from and --scores. They become the first edit.
    ScoreSettings scores;
    bool json = false;

    std::string device = "auto";
    std::string precision = "32-true";
    /// 0 chooses.
    int64_t batchSize = 0;

    /// For `report`, these two are its files. `mistakes` has its two in `model` and `input`.
    std::filesystem::path data;
    std::filesystem::path input;
    DataOptions dataOptions;

    std::optional<std::string> select;
    /// The selector that `check` tests.
    std::string predicate;
    bool statistics = false;
    bool reshapes = false;
    bool details = false;
    bool costs = false;
    bool health = false;
    /// The file to compare the weights with.
    std::filesystem::path other;
    std::string otherKey;
    ImportRequest import;
    Strings taps;
    Strings gradCams;
    Strings attentions;
    std::string pooling = "none";
    bool inputs = false;
    bool gradients = false;
    bool loss = false;
    /// -1 is the top class.
    int64_t classId = -1;
    bool drift = false;
    std::filesystem::path output;
    std::filesystem::path predictions;
    std::filesystem::path plan;
    std::filesystem::path trainable;
    std::optional<FolderFormat> folderFormat;
    /// In megabytes.
    int64_t shardSize = ExportTargets().shardBytes / 1'000'000;

    Prompt prompt;
    int64_t top = 5;
    bool lens = false;
    int64_t generate = 0;
    bool attribute = false;
    /// For `memory`, in tokens.
    int64_t length = TrainingSetup().length;

    std::vector<std::filesystem::path> variants;
    /// The transform that `sweep` applies, and its options as "amount=0.5".
    std::string op;
    Strings settings;
    bool exact = false;
    bool includesTrainedOn = false;
    Thresholds thresholds;
    /// For `report`: the annotations that `data` has results for.
    std::filesystem::path truth;
    /// In megabytes.
    int64_t cacheSize = EvaluationCache::defaultBudget >> 20;
    bool curves = false;
    std::filesystem::path report;
    std::filesystem::path page;
    std::filesystem::path matrix;
    Strings matrixFormats = {"png"};
    std::string normalization = "none";
    std::string prefix;
    /// Where `dataOptions.labelMap` was read from.
    std::filesystem::path labelMap;

    /// Without what other members say: the batch size, the cache and how to run.
    TuningOptions tuning;
    std::filesystem::path savedRecipe;
    double budget = ShrinkOptions().budget;
    ShrinkOptions::Goal goal = ShrinkOptions().goal;

    /// Whether the command runs the model on the device that it is given.
    bool takesDevice() const
    {
        return command != Command::Inspect && command != Command::Check
            && command != Command::Export && command != Command::Import
            && command != Command::Memory;
    }
};

/// Nothing if --help or --version was asked for and has been printed. Throws Error for bad usage.
std::optional<Arguments> parseArguments(int argc, char** argv);

} // namespace moduscope::cli
