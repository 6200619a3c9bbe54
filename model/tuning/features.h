#pragma once

#include "model/eval/evaluate.h"
#include "model/tuning/stages.h"

namespace moduscope {

struct Features {
    /// For each cut, on the CPU, a row for each sample of the data. See withFeaturesAsOutputs().
    std::vector<Tensor> byCut;
    /// By sample. The rows of the others are 0.
    std::vector<bool> isRead;
    /// Where the model has run.
    Device device;
    Strings notes;
    Strings warnings;
};

/// Takes the samples of `pass` through the network once. Its cache is not used.
Features readFeatures(const Network& network, const Dataset& data, const std::vector<Cut>& cuts,
                      EvaluationOptions pass, const Progress& progress);

} // namespace moduscope
