#pragma once

#include "model/core/network.h"
#include "model/import/python.h"

namespace moduscope {

struct ImportRequest {
    /// `torchvision:NAME`, `timm:NAME`, `hf:REPO_OR_FOLDER` or `file.py:ClassOrFactory`.
    std::string spec;
    /// The .pt2 to write.
    std::filesystem::path output;
    /// Any file that openModel() reads, and the key in it. Both may be empty.
    std::filesystem::path weights;
    std::string key;
    /// Patterns for tensors or modules that are not loaded, as in a `load_weights` step.
    Strings skip;
    /// For the constructor, each as NAME=VALUE.
    Strings arguments;
    /// One for each input, such as "1,3,224,224" or "1,16:int64". If empty, they are inferred.
    Strings inputShapes;
    /// If empty, defaultPython().
    std::string python;
};

struct ImportResult {
    ParameterCount parameters;
    /// How far Moduscope's outputs are from the original's on the example input: the largest
    /// difference over the largest magnitude. Absent if the model does not run here.
    std::optional<double> relativeError;
    Strings notes;
    Strings warnings;

    /// What was checked, in a sentence.
    std::string summary() const;
};

/// Builds the model in Python, which runs its code, and writes it as a .pt2. The output is replaced
/// only after the new file has given the original's outputs. Throws Error naming the cause.
ImportResult importModel(const ImportRequest& request, const Progress& progress = {});

} // namespace moduscope
