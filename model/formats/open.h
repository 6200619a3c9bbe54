#pragma once

#include "model/core/network.h"
#include "model/core/progress.h"

namespace moduscope {

/// Reads a model file into memory, whatever its extension; later changes to the file do not
/// matter. Throws Error naming the file and the cause.
Network openModel(const std::filesystem::path& path, const Progress& progress = {});

} // namespace moduscope
