#pragma once

#include "model/base/progress.h"
#include "model/core/network.h"

namespace moduscope {

/// Opens a model file, whatever its extension, a folder of weights, or the name of a repository in
/// the Hugging Face cache. A file with a program is read into memory; weights alone are mapped, and
/// Origin::reading() guards their use. Throws Error naming the file and the cause.
Network openModel(const std::filesystem::path& path, const Progress& progress = {});

/// The same, for the network under `key` in a file of weights: dict keys joined by dots, or "."
/// for everything. An empty key looks for the model.
Network openModelAt(const std::filesystem::path& path, const std::string& key,
                    const Progress& progress = {});

/// Opens a .pt2 that was saved without `weights` and its `annotations`.
Network openGraph(const std::filesystem::path& path, const NamedTensors& weights,
                  const std::string& annotations, Origin origin, const Progress& progress);

} // namespace moduscope
