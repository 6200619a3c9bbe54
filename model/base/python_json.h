#pragma once

#include <string>

namespace moduscope {

/// Python's `json` writes NaN and Infinity, which are not JSON. This puts null in their place.
std::string withoutNonFinite(std::string_view json);

} // namespace moduscope
