#pragma once

#include "model/inspect/key_match.h"

namespace moduscope {

/// How far some tensors differ between two networks.
struct Movement {
    int64_t tensors = 0;
    /// Those that are not equal in every value.
    int64_t moved = 0;
    /// Values that are NaN or infinite on one side only. The figures below leave them out.
    int64_t nonFinite = 0;
    double largestChange = 0;
    /// Sums of squares.
    double squaredChange = 0;
    double ourSquares = 0;
    double theirSquares = 0;

    /// The norm of the difference over the larger of the two norms: from 0 to 2.
    double relativeChange() const;
    Movement& operator+=(const Movement& other);
};

/// Where the weights of a network differ from those of another file.
struct Comparison {
    /// A module with tensors on both sides. The figures are for its subtree.
    struct Row {
        std::string path;
        Movement parameters;
        Movement buffers;

        /// "unchanged", "only buffers moved", "partly moved", "moved" or "NaN or infinity".
        std::string_view verdict() const;
    };

    /// In the tree's order.
    std::vector<Row> rows;
    /// What could not be compared, and what was done to the names.
    Strings warnings;

    /// "38 of 62 parameter tensors moved, and 40 of 60 buffers."
    std::string summary() const;
};

/// Opens the file to compare with. If no key is given and nothing in the network that is picked
/// matches, the first other one that does is taken. Errors name the file.
Network openCounterpart(const Network& network, const std::filesystem::path& path,
                        const std::string& key, const Progress& progress = {});

/// Matches names as loading weights does. Tensors of two floating-point types are compared in the
/// coarser one, so that a cast is not taken for training. Throws Error if nothing matches.
Comparison compareWeights(const Network& network, const Network& other,
                          const Progress& progress = {});

} // namespace moduscope
