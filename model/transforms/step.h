#pragma once

#include "model/base/text.h"

#include <map>
#include <variant>

namespace moduscope {

using OptionValue = std::variant<bool, double, std::string>;

/// One edit. The undo stack, the history panel, a recipe file and the command line all hold these.
struct Step {
    /// The transform's name in the registry.
    std::string op;
    std::string select = ".";
    bool leafOnly = false;
    /// Those that were given; the transform has defaults for the rest.
    std::map<std::string, OptionValue> options;
    /// A step that is switched off stays in the list and does nothing.
    bool enabled = true;
    /// It is from a project of version 1, where a name that matches nothing was no error. Applying
    /// it takes such names out of the selector.
    bool forgivesNames = false;

    bool operator==(const Step&) const = default;
};

/// The option of a step that says how its data is read. It is JSON, and too long for a caption.
inline constexpr const char* readingOption = "reading";

using Pairs = std::vector<std::pair<std::string, std::string>>;

// Options that are lists ("fc, head") or pairs ("fc=head, gamma=weight") are kept as they are
// typed. A backslash before a comma or an equals sign makes it plain.
std::string listText(const Strings& items);
Strings parseList(std::string_view text);
std::string pairsText(const Pairs& pairs);
/// Throws Error for an item that is not a pair.
Pairs parsePairs(std::string_view text);
/// "0, 3-5" as ascending numbers. Throws Error for anything else.
std::vector<int64_t> parseIndices(std::string_view text);

/// "scale layer1 (factor 0.5)".
std::string describe(const Step& step);

} // namespace moduscope
