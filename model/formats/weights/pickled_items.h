#pragma once

// Private to the engine: this header includes Torch.

#include "model/formats/weights/container.h"
#include "model/formats/weights/item.h"

#include <set>

namespace moduscope::weights {

/// The attributes of a TorchScript class that its source declares as parameters and buffers.
struct ScriptClass {
    std::set<std::string, std::less<>> parameters;
    std::set<std::string, std::less<>> buffers;
};
/// The module classes of a TorchScript archive, by the name that its pickle uses.
using ScriptClasses = std::map<std::string, ScriptClass, std::less<>>;

/// What a pickle holds. Dicts, lists and unknown objects become groups, and pickled modules become
/// modules. Throws Error, with the place, for a damaged tensor.
Item itemsOf(const Container& container, Strings& warnings, const Progress& progress,
             const ScriptClasses& classes = {});

} // namespace moduscope::weights
