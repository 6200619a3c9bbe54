#pragma once

#include "model/core/network.h"
#include "model/transforms/recipe.h"

namespace moduscope {

/// The paths of the nodes that end the model's stages, in the order in which they run: its stem and
/// its groups of blocks, or the blocks themselves where one group holds most layers. The classifier
/// is none of them.
Strings chooseStages(const Network& network);

/// A place in the forward pass: just after a node's last call, or just before it.
struct Cut {
    std::string path;
    bool isBefore = false;

    /// "layer3", "input of fc", or for the place before the model itself, "input".
    std::string title() const;
    bool operator==(const Cut&) const = default;
};

/// The site whose start or end the cut is.
SiteId siteOf(const Network& network, const Cut& cut);

/// A selector for the parameters and statistics that are first used before the cut. Empty if there
/// are none.
std::string selectorUpTo(const Network& network, const Cut& cut);

/// The steps after which just those are frozen. One `freeze`, unless something later is frozen now.
Recipe stepsToFreezeUpTo(const Network& network, const Cut& cut);

} // namespace moduscope
