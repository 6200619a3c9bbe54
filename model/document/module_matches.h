#pragma once

#include "model/core/network.h"

#include <QString>

#include <vector>

namespace moduscope {

/// The part of a tree that a filter reaches.
///
/// A row stands for its whole subtree, so one with modules hidden below it is only context, and
/// takes no edit.
struct ModuleMatches {
    /// An empty text shows everything.
    static ModuleMatches of(const Network& network, const QString& text, bool showsReshapes);

    /// The selector that was used: the text, or a search for it if it names nothing.
    QString selector;
    /// Nodes of the outline.
    std::vector<size_t> nodes;
    /// The outermost nodes that are more than context.
    std::vector<size_t> roots;
    /// Why nothing matches.
    QString problem;
    /// Both by outline node.
    std::vector<bool> isVisible;
    std::vector<bool> isContext;
};

} // namespace moduscope
