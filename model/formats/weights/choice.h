#pragma once

#include "model/formats/weights/item.h"

#include <set>

namespace moduscope::weights {

/// Which part of a file is shown as the network.
struct Choice {
    /// The names that lead to it, joined by dots. Empty for the top level.
    std::string key;
    /// What lies below the key but is no part of the network, such as an optimiser.
    std::set<const Item*> leftOut;
    /// The keys of the networks within it, where several were taken together.
    Strings parts;
};

bool isOptimiser(const Item& item);

/// Finds the model among the optimiser, averaged copies and other contents of a checkpoint.
/// Several networks of which none is clearly the main one are all taken.
Choice chooseNetwork(const Item& root);

} // namespace moduscope::weights
