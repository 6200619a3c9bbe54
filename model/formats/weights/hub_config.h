#pragma once

#include "model/core/network.h"
#include "model/formats/weights/item.h"

namespace moduscope::weights {

/// Takes from the `config.json` of a Hugging Face folder the model's class and its class names,
/// and adds the rest to the root as plain contents. A folder without one is left alone.
void addHubConfig(const std::filesystem::path& folder, Item& root, Origin& origin);

/// Notes PEFT's `adapter_config.json`, if the folder has one and the network has adapters.
void addAdapterConfig(const std::filesystem::path& folder, Network& network);

} // namespace moduscope::weights
