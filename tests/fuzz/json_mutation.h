#pragma once

#include <functional>
#include <optional>
#include <random>
#include <string>

namespace moduscope::fuzz {

/// Changes one value or key of a JSON text and leaves it valid, as a change of bytes rarely does.
/// Nothing if the text is not JSON.
std::optional<std::string> mutateJson(const std::string& text, std::mt19937& random,
                                      const std::function<void(std::string&)>& mutateBytes);

} // namespace moduscope::fuzz
