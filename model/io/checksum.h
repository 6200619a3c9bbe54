#pragma once

#include "model/core/progress.h"

#include <filesystem>
#include <string>

namespace moduscope {

/// As `sha256sum` prints it.
std::string sha256Of(const std::filesystem::path& path, const Progress& progress = {});

} // namespace moduscope
