#pragma once

#include "model/import/recognition.h"

namespace moduscope {

struct BuildRequest {
    enum class Extent {
        /// The modules with their types, order and ties, and the class names.
        Tree,
        /// And the forward pass.
        Graph,
    };

    Architecture architecture;
    Extent extent = Extent::Graph;
    /// False if `architecture` was read from a file, which must neither run code nor reach a
    /// server. It is then built only if it is cached, or what the weights are recognised as anyway.
    bool isTrusted = true;
};

/// The model that a file of weights belongs to, with those weights still mapped from it. It runs
/// Python unless the architecture is cached. Throws Error, which may be a question, naming the
/// file.
Network buildModel(const Network& weights, const BuildRequest& request,
                   const Progress& progress = {});

/// The graph, unless the model is so large that few machines could run it beside a window.
BuildRequest::Extent usualExtent(const Network& network);

/// Whether buildModel() would need no Python.
bool isBuildCached(const Network& weights, const BuildRequest& request);

/// A class, function or instance in the user's Python file.
struct ModelInCode {
    std::string name;
    /// With which the weights fit, as NAME=VALUE.
    Strings arguments;
    /// Why they do not. Empty if they do.
    std::string fault;
};

/// Runs a Python file, and tells how the weights fit each model that it defines.
std::vector<ModelInCode> surveyCode(const Network& weights, const std::filesystem::path& file,
                                    const Strings& arguments, const Progress& progress = {});

} // namespace moduscope
