#pragma once

#include "model/core/network.h"

namespace moduscope {

/// The outline nodes of the model's repeated blocks, such as `model.layers.0`: one list for each
/// container of them, in the order of the tree. An encoder and a decoder have one each.
std::vector<std::vector<size_t>> findBlockLists(const Network& network);

/// All of them in one list.
std::vector<size_t> findBlocks(const Network& network);

/// Whether a node is an attention module or lies in one, going by names and classes.
bool isInAttention(const Network& network, size_t node);

} // namespace moduscope
