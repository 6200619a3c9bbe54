#pragma once

#include <filesystem>
#include <string>

namespace moduscope {

/// Where Hugging Face's libraries keep what they have downloaded of a repository. It is empty if
/// they have none of it.
std::filesystem::path hubSnapshotOf(const std::string& name, std::string revision = {});

} // namespace moduscope
