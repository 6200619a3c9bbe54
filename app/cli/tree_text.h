#pragma once

#include "model/core/network.h"

#include <functional>

namespace moduscope::cli {

/// Text to add to a node's line, such as its FLOPs.
using NodeRemark = std::function<std::string(size_t node)>;

/// The nodes as `print(model)` would show them, with the parameters of each in a column. `nodes`
/// are indices into the outline, in order, and include the ancestors of each.
std::string treeText(const Network& network, const std::vector<size_t>& nodes,
                     const NodeRemark& remark);

/// The same as a list, with whole paths.
std::string listText(const Network& network, const std::vector<size_t>& nodes,
                     const NodeRemark& remark);

} // namespace moduscope::cli
