#pragma once

#include "model/base/progress.h"
#include "model/core/network.h"

namespace moduscope {

/// Opens a model file, whatever its extension, or a folder of weights. A file with a program is
/// read into memory; weights alone are mapped, and Origin::reading() guards their use. Throws
/// Error naming the file and the cause.
Network openModel(const std::filesystem::path& path, const Progress& progress = {});

/// The same, for the network under `key` in a file of weights: dict keys joined by dots, or "."
/// for everything. An empty key looks for the model.
Network openModelAt(const std::filesystem::path& path, const std::string& key,
                    const Progress& progress = {});

} // namespace moduscope
