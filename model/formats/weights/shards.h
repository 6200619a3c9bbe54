#pragma once

#include "model/formats/weights/item.h"

#include <functional>

namespace moduscope::weights {

/// The index or the file of weights that a folder stands for, as in a Hugging Face repository.
/// Throws Error if there is none, or several to choose from.
std::filesystem::path modelFileIn(const std::filesystem::path& folder);

/// The index beside a file that lists it as a shard. Empty if there is none.
std::filesystem::path indexListing(const std::filesystem::path& shard);

/// The tensors that an index lists, each from the shard that it names. Throws Error for a shard
/// that is missing, lacks a tensor or lies outside the index's folder.
Item readShards(const std::filesystem::path& index, Origin& origin,
                const std::function<Item(const std::filesystem::path&)>& readShard);

} // namespace moduscope::weights
