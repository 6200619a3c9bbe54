#pragma once

#include "model/core/network.h"

namespace moduscope {

/// The Hugging Face folder that a model has its configuration from.
struct HubSource {
    std::filesystem::path folder;
    /// What `from_pretrained` takes: that of its repository, or else the folder's.
    std::string name;
    /// The class of transformers that the model is. May be empty.
    std::string qualifiedType;

    /// Nothing if the model is from elsewhere, or the folder is not on this machine.
    static std::optional<HubSource> of(const Network& network);
};

/// A tensor's or module's name without what PEFT puts around it.
std::string withoutPeft(const std::string& name);
/// Whether the name is that of the unused original of one of PEFT's `modules_to_save`.
bool isPeftOriginal(const std::string& name);

} // namespace moduscope
