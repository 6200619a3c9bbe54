#pragma once

#include "model/data/split.h"
#include "model/eval/evaluate.h"
#include "model/tuning/stages.h"
#include "model/tuning/tensor_step.h"

namespace moduscope {

struct ProbeOptions {
    /// Selectors for the nodes to probe. If empty, see chooseStages().
    Strings taps;
    SplitOptions split;
    /// Its cache is not used.
    EvaluationOptions pass;
};

/// A logistic regression on the pooled features at one place.
struct Probe {
    Cut cut;
    int64_t features = 0;
    /// Its predictions for the held-out samples.
    Evaluation heldOut;
    double trainingAccuracy = 0;
    /// Its features are what the model's classifier reads.
    bool feedsClassifier = false;
};

struct Suggestion {
    /// An index into ProbeStudy::probes. Nothing where the data cannot tell.
    std::optional<size_t> probe;
    /// selectorUpTo() that probe's cut.
    std::string selector;
    /// One sentence, with or without a cut.
    std::string reason;
};

struct ProbeStudy {
    /// In the order in which the model runs. Without taps, the last is at the classifier's input
    /// unless an earlier one has those features already.
    std::vector<Probe> probes;
    Suggestion suggestion;
    Split split;
    /// The held-out accuracy of always naming the commonest class.
    double chance = 0;
    /// How many outputs a head for this data needs.
    int64_t classes = 0;

    /// The path of the model's classifier, if it has one.
    std::string classifier;
    /// The probe that feeds it, as its new weight and bias under their full names.
    FittedTensors head;
    /// Why `head` is empty.
    std::string headObstacle;

    Device device;
    /// From reading the first sample to the last fit.
    double seconds = 0;
    Strings notes;
    Strings warnings;
};

/// The data with classes of its own, as it would be read after a new head; or `data` itself, where
/// its classes are the model's. `options` are those that it was opened with.
std::shared_ptr<const Dataset> withOwnClasses(std::shared_ptr<const Dataset> data,
                                              const Network& network, const DataOptions& options,
                                              const Progress& progress = {});

/// Takes the data through the network once, and fits a probe at each place to the training samples.
ProbeStudy probeLayers(const Network& network, const Dataset& data, const ProbeOptions& options,
                       const Progress& progress = {});

/// Writes ProbeStudy::head into `file`, and returns the steps that install it: `head`, then
/// `set_tensors`. Throws Error with the study's obstacle.
Recipe stepsToInstall(const ProbeStudy& study, const std::filesystem::path& file);

} // namespace moduscope
