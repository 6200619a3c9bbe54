#pragma once

#include "model/core/network.h"

#include <string>

namespace moduscope {

/// One call of a module, or the whole of a container that is never called.
struct FlowScope {
    std::string path;
    /// An index into the module's sites.
    size_t call = 0;

    bool operator==(const FlowScope&) const = default;
};

/// Whether anything but reshapes runs below an outline node.
bool hasFlowInside(const Outline& outline, size_t node);

/// The scope in whose graph a call is a box. The root's is its own.
FlowScope scopeAround(const Network& network, const FlowScope& inner);

/// The scope itself, or for a leaf the one around it. What an edit has removed gives way to its
/// nearest ancestor.
FlowScope scopeShowing(const Network& network, FlowScope wanted);

} // namespace moduscope
