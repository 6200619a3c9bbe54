#pragma once

#include "model/core/network.h"

namespace moduscope {

// What parts of a model are for. Where a file records no classes, names and shapes tell.

/// The outline nodes that make up the head: the classifier, or the container such as `classifier`
/// or `heads` that it is in, and companions such as `pre_classifier`. Empty if none is found.
std::vector<size_t> findHead(const Network& network);

/// A distilled model averages the scores of `head` and `head_dist`. For a layer of one, this gives
/// the outline node of the other.
std::optional<size_t> findTwinHead(const Network& network, size_t layer);

bool isNormalisation(const Network& network, const Outline::Node& node);

bool isBias(const Network& network, const Outline::TensorName& name);

/// By outline node, whether it starts before `node` does: as the program runs them, and where that
/// does not tell, as the tree lists them. So the node's ancestors do.
std::vector<bool> nodesBefore(const Network& network, size_t node);

} // namespace moduscope
