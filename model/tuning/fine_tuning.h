#pragma once

#include "model/data/split.h"
#include "model/eval/evaluate.h"
#include "model/tuning/tensor_step.h"

namespace moduscope {

enum class OptimiserKind { AdamW, Sgd };

/// "adamw", "sgd". Throws Error, listing them, for another name.
OptimiserKind optimiserNamed(std::string_view name);
std::string_view optimiserName(OptimiserKind kind);

struct TuningOptions {
    OptimiserKind optimiser = OptimiserKind::AdamW;
    /// 0 stands for usualLearningRate(), and the head's own usual rate.
    double learningRate = 0;
    /// For the head. 0 stands for `learningRate`.
    double headRate = 0;
    /// If not given, PyTorch's: 0.01 for AdamW and 0 for SGD.
    std::optional<double> weightDecay;
    /// For SGD.
    double momentum = 0.9;
    int64_t epochs = 3;
    /// Above 0, it takes the place of `epochs`.
    int64_t steps = 0;
    int64_t batchSize = 32;
    bool dropout = true;
    /// Its seed also orders the batches and drives dropout.
    SplitOptions split;
    RunOptions run;
    /// The bytes for the activations of the frozen prefix. What does not fit is computed again.
    int64_t cacheBudget = EvaluationCache::defaultBudget;
};

/// With AdamW, 1e-3 for a head, for fewer than a million parameters, or for a model with BatchNorm,
/// and otherwise 1e-4. With SGD, ten times that.
double usualLearningRate(const Network& network, OptimiserKind optimiser);

/// What a trial of fine-tuning gives.
struct Tuning {
    /// The new values of the trainable parameters and of the statistics that were not held.
    FittedTensors tensors;
    /// The tuned model on the held-out samples, as an ordinary run of the same data.
    Evaluation heldOut;

    Split split;
    /// The samples of each batch. They stay together, and the batches' order changes by epoch.
    std::vector<std::vector<int64_t>> batches;
    /// By step: an index into `batches`, and the mean loss on it.
    std::vector<int64_t> order;
    std::vector<double> losses;
    /// With the learning rates and the weight decay filled in.
    TuningOptions options;
    int64_t trainableParameters = 0;
    /// How many steps started from kept activations.
    int64_t cachedSteps = 0;
    /// Of the training alone.
    double seconds = 0;
    Strings notes;
    Strings warnings;

    /// "Trained 8,398,858 parameters for 141 steps of AdamW at 0.0001, in 75.2 s."
    std::string summary() const;
};

/// Called on the job's thread after each step, counted from 1.
using StepWatcher = std::function<void(int64_t step, int64_t steps, double loss)>;

/// Which regularisers of the model's own training its file may lack, in a sentence.
std::string lostRegularisers(const Network& network);

/// Trains copies of the trainable parameters; the network stays as it is. Throws Error, in plain
/// words, for data that cannot be split, labels beyond the model's classes, a model with nothing
/// trainable, and a loss that stops being finite.
Tuning fineTune(const Network& network, const Dataset& data, const TuningOptions& options,
                const Progress& progress = {}, const StepWatcher& onStep = {});

} // namespace moduscope
