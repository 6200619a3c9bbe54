#pragma once

#include <map>
#include <string>
#include <string_view>

namespace moduscope::fuzz {

/// Gives an input to one parser, and uses the result as the programs would. It throws Error if the
/// input is refused. Anything else that it throws, and any crash, is a fault.
using Target = void (*)(std::string_view input);

const std::map<std::string, Target, std::less<>>& targets();

} // namespace moduscope::fuzz
