#pragma once

#include "model/core/network.h"

#include <functional>

namespace moduscope {

/// Where a traversal is.
struct Visit {
    ModulePtr module;
    /// Position among the parent's children; 0 for the root.
    size_t index = 0;
    std::string name;
    /// The parent's path.
    std::string prefix;

    std::string path() const { return joinPath(prefix, name); }
};

struct Traversal {
    /// The path of the subtree to visit.
    std::string root;
    /// Visit just the modules that directly own parameters.
    bool leafOnly = false;
};

/// Visits a subtree parent first and puts the module that `function` returns in each place.
///
/// A module reachable twice is visited once, and both places get the result. The traversal
/// descends into the original's children, so it never visits what `function` inserted; wherever
/// the returned module keeps such a child, it gets the mapped one. If `function` throws, the
/// network is unchanged.
void map(Network& network, const std::function<ModulePtr(const Visit&)>& function,
         const Traversal& traversal = {});

/// The same visit as map(), for looking.
void walk(const Network& network, const std::function<void(const Visit&)>& function,
          const Traversal& traversal = {});

/// Tests the module at `path`, or with `recurse` every module of its subtree.
bool forall(const Network& network, const std::string& path,
            const std::function<bool(const Visit&)>& predicate, bool recurse = false);

} // namespace moduscope
