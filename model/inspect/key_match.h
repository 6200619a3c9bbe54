#pragma once

#include "model/core/selector.h"

namespace moduscope {

/// A name without what `torch.compile`, activation checkpointing and FSDP put into it.
std::string withoutInnerWrappers(const std::string& name);

/// How the names in a file of weights are mended before they are matched.
struct KeyRules {
    /// From a run of name components in the file to one in the model. The first that fits applies.
    std::vector<std::pair<std::string, std::string>> rename;
    /// Patterns for tensors or modules, on either side, that take no part.
    Strings skip;
};

/// Which tensors of a file go with which of a model, by the rule of
/// docs/reference/steps-and-recipes.md.
struct KeyMatch {
    /// The names in the model and in the file.
    struct Pair {
        std::string ours;
        std::string theirs;
    };

    std::vector<Pair> matched;
    std::vector<Pair> misshapen;
    Strings missing;
    Strings unexpected;
    Strings skipped;
    /// What was done to the names to make them match.
    Strings notes;

    /// Without a selection, all of the model takes part.
    KeyMatch(const Network& model, const Network& file, const KeyRules& rules = {},
             const Selection* selection = nullptr);

    /// "fc.weight is [10, 512] here and [1000, 512] in the file", for each of `misshapen`.
    Strings shapeConflicts(const Network& model, const Network& file) const;
};

} // namespace moduscope
