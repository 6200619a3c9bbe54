#pragma once

#include "model/base/progress.h"
#include "model/core/device.h"
#include "model/core/network.h"

#include <optional>
#include <vector>

namespace moduscope {

/// By SiteId, the shapes that each site gave the first time that it ran; nothing if it did not run.
/// Site 0 has those of the model's inputs, as it stands for them in Site::sources.
using SiteShapes = std::vector<std::optional<std::vector<Shape>>>;

SiteShapes siteShapes(const Network& network, const NamedTensors& inputs, const RunOptions& run,
                      const Progress& progress = {});

} // namespace moduscope
