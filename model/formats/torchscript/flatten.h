#pragma once

#include "model/formats/torchscript/archive.h"

namespace moduscope::torchscript {

/// `forward` with every call of a submodule inlined.
///
/// JIT's own inliner keeps only a call stack per node. Inlining here instead gives the exact
/// value that each call returns.
struct FlatGraph {
    std::shared_ptr<torch::jit::Graph> graph;
    /// Has the sites only. Whether a module in train mode asks for its mode is noted too.
    Listing listing;
    std::vector<Location> locations;
    decltype(Archive::sites) sites;
    decltype(Archive::borrowed) borrowed;
};

/// The graph from which the archive's listing is taken.
FlatGraph flattenForListing(const Archive& archive);

/// The graph to run, with a checkpoint before every operator, and the taps. It is in eval mode,
/// except for the modules in `training`.
std::shared_ptr<torch::jit::Graph> flattenForRunning(const Archive& archive,
                                                     const std::vector<bool>& taps,
                                                     const std::set<std::string>& training);

} // namespace moduscope::torchscript
