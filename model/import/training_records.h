#pragma once

#include "model/core/network.h"

namespace moduscope {

/// What a training run has noted about its model.
struct TrainingRecord {
    /// Whatever might be the name of the architecture, such as "resnet18.a1_in1k".
    Strings names;
    /// Those that resources/importer/moduscope/recorded.py reads, as Python literals or JSON.
    std::map<std::string, std::string> settings;
    /// A sentence on why its file cannot be read.
    std::string fault;
};

/// The folder that a network's weights lie in.
std::filesystem::path folderOfWeights(const Network& weights);

/// That of the file itself, followed by those of the files beside it.
std::vector<TrainingRecord> trainingRecordsOf(const Network& weights);

} // namespace moduscope
