#pragma once

#include "model/core/binding.h"

namespace moduscope {

/// What a file of weights is taken for. Finding that out needs no Python and runs no code.
struct Recognition {
    /// The specs that it fits.
    Strings candidates;
    /// One of them for each thing that they compute.
    Strings rivals;
    /// Models that it also fits, and that were passed over as no weights are published for them.
    Strings unlikely;
    /// Set if the file is a PEFT adapter: the folder or the name of its base.
    std::optional<std::string> base;

    /// Empty if there is no candidate, or if they compute different things.
    std::string spec() const { return rivals.size() == 1 ? rivals.front() : std::string(); }
    /// Whether its own configuration says what the model is, so that the file's names are only a
    /// part of the tree.
    bool isConfigured() const { return spec().starts_with("hf:"); }
    /// For an empty spec(): says why, and has an answer for each of the rivals.
    Error question(const std::string& finding = {}) const;
};

/// It finds nothing in a file that has a forward pass.
Recognition recognise(const Network& weights);

} // namespace moduscope
