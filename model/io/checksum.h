#pragma once

#include "model/core/progress.h"

#include <filesystem>
#include <string>

namespace moduscope {

/// As `sha256sum` prints it.
std::string sha256Of(const std::filesystem::path& path, const Progress& progress = {});
std::string sha256OfBytes(const std::string& bytes);

} // namespace moduscope
