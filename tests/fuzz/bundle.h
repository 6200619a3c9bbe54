#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace moduscope::fuzz {

/// The entries of an archive in a form that survives mutation, as a zip's checksums would not: each
/// is a line "@@name" and then its bytes.
struct Entry {
    std::string name;
    std::string bytes;
};
using Bundle = std::vector<Entry>;

/// Empty for an input that is no bundle.
Bundle unbundle(std::string_view input);
std::string bundled(const Bundle& bundle);

/// A bundle as a zip archive, and anything else as it is.
std::string fileOf(std::string_view input);

} // namespace moduscope::fuzz
