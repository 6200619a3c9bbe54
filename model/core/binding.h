#pragma once

#include "model/core/network.h"

namespace moduscope {

/// The Python model that a file of weights belongs to.
struct Architecture {
    /// As ImportRequest has them. An empty `spec` leaves it to be recognised.
    std::string spec;
    Strings arguments;
    Strings inputShapes;
    /// An adapter's base, if it is not the one that the adapter names.
    std::string base;

    bool operator==(const Architecture&) const = default;
};

/// How a network was put together from an architecture and a file of weights.
struct Binding {
    /// One of the model's tensors, as it was bound.
    struct Place {
        /// Its name in the file: several if it is merged from them, none if the file lacks it.
        Strings keys;
        Tensor value;
        bool requiresGrad = false;
        /// The keys are those of an adapter's base.
        bool isOfBase = false;
    };

    /// What was asked for, and the spec that this came to.
    Architecture asked;
    std::string spec;
    /// The file as it opens by itself.
    Snapshot weights;
    /// By the model's names.
    std::map<std::string, Place> places;
    /// Most names start with the first in the file where they start with the second in the model,
    /// such as "module." and "".
    std::pair<std::string, std::string> starts;

    /// The model takes images of any size, but its graph only one that nobody has asked for.
    bool isSizeArbitrary = false;

    /// What the file would call a module or tensor, going by `starts`.
    std::string nameInFile(const std::string& name) const;
};

/// The network's weights as their file has them, if it was bound to them. Otherwise itself.
const Network& unbound(const Network& network);

} // namespace moduscope
