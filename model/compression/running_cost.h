#pragma once

#include "model/data/dataset.h"

namespace moduscope {

/// What it takes to keep a model and to run it.
struct RunningCost {
    /// Of its tensors, which is about the size of its file.
    int64_t bytes = 0;
    /// The median time for one sample by the optimised graph, without reading it.
    double seconds = 0;
    /// By the path of a module: the part of that time that it takes with all inside it.
    std::map<std::string, double> shares;
};

/// One sample, of median length.
NamedTensors usualSampleOf(const Dataset& data);

/// Times the models in turn, so that a change in the machine's load bears on all alike.
std::vector<RunningCost> measureCosts(const std::vector<Snapshot>& networks,
                                      const NamedTensors& sample, const RunOptions& options,
                                      const Progress& progress = {});

/// "8.31 ms".
std::string latencyText(double seconds);

} // namespace moduscope
