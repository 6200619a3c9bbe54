#pragma once

#include "model/data/dataset.h"
#include "model/import/building.h"

namespace moduscope {

/// As buildModel(). Where the weights fit architectures that compute different things, each is
/// built and run on some of the labelled images at `data`, and one whose loss is clearly the
/// lowest is taken.
Network buildForData(const Network& weights, const BuildRequest& request,
                     const std::filesystem::path& data, const DataOptions& options,
                     const Progress& progress = {});

} // namespace moduscope
