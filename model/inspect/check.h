#pragma once

#include "model/core/selector.h"

namespace moduscope {

struct CheckResult {
    /// How many modules and single tensors were tested.
    int64_t checked = 0;
    /// Their paths and names, in the tree's order.
    Strings offenders;
    Strings warnings;
};

/// forall with selectors: tests `predicate` on every module of the subtrees that `scope` covers,
/// and on every tensor that it picks by `param:`. Wrappers are tested only where it asks for them.
CheckResult check(const Network& network, const Selector& scope, const Selector& predicate);

} // namespace moduscope
