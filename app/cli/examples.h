#pragma once

#include <string>
#include <string_view>

namespace moduscope::cli {

/// The end of a command's --help; for an empty name, of the program's.
std::string examplesOf(std::string_view command);

} // namespace moduscope::cli
