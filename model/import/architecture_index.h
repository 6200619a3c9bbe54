#pragma once

#include "model/core/network.h"

namespace moduscope {

/// One of timm's or torchvision's classifiers. resources/architectures/make_index.py has the
/// meaning of each member.
struct IndexEntry {
    std::string spec;
    uint64_t tensors = 0;
    size_t count = 0;
    uint64_t modules = 0;
    int computes = 0;
    bool isPublished = false;
    Strings stems;
    Strings heads;
};

/// Null if there is none. A tag, as in "timm:resnet18.a1_in1k", makes no difference.
const IndexEntry* indexEntryOf(std::string_view spec);

/// The starts of names, such as "" and "module.", below which a file may have a whole model: what
/// lies outside is a loss's weights, a metric or an average, and nothing like a layer.
Strings prefixesOf(const Network& weights);

/// How a file's tensors compare with an entry's, but for the head and the input channels.
struct Resemblance {
    const IndexEntry* entry = nullptr;
    /// The names and shapes agree. Otherwise only their number does.
    bool hasTensors = false;
    /// The file lists its modules, those without tensors too, and they agree.
    bool hasModules = false;
};

std::vector<Resemblance> lookUp(const Network& weights);

} // namespace moduscope
