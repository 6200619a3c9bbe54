#pragma once

#include "model/formats/pt2/schema.h"
#include "model/graph/program.h"

#include <set>

namespace moduscope::pt2 {

/// What a .pt2 holds besides the network's tensors. A rewrite makes a changed copy.
struct Archive {
    /// The model's name within the file; "model" unless it came from package_pt2.
    std::string name;
    /// `models/<name>.json`, marked by listSites().
    Json model;
    Listing listing;
    bool isRewritten = false;
    /// Plain tensor attributes and literals: neither parameters nor buffers.
    std::map<std::string, Tensor> constants;
    /// The device that each stored tensor was saved from, by name.
    std::map<std::string, Json> devices;
    /// Entries that are written back byte for byte.
    std::map<std::string, std::string> otherEntries;
    ExtraFiles extraFiles;

    std::string modelEntry() const { return concat("models/", name, ".json"); }
    std::string sampleEntry() const { return concat("data/sample_inputs/", name, ".pt"); }
    /// `store` is "weights" or "constants".
    std::string configEntry(std::string_view store) const
    {
        return concat("data/", store, '/', name, '_', store, "_config.json");
    }
};

} // namespace moduscope::pt2
