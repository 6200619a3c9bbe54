#pragma once

#include "model/capture/capture.h"

namespace moduscope {

// Answers across layers. Their rows are the calls of the innermost nodes, in execution order: the
// leaves of the tree and the functional wrappers, without reshapes. A row is about the first
// tensor that its call gave. A survey leaves out integers, such as positions and masks.

struct Survey {
    struct Row {
        std::string path;
        /// 0 for the node's first.
        size_t call = 0;
        Statistics statistics;
        double seconds = 0;
        /// Absent without an objective, and where no gradient arrives.
        std::optional<double> gradientNorm;
        /// How many values `statistics` is about.
        int64_t count = 0;
    };

    struct NonFinite {
        /// Empty if the model's input has it already.
        std::string path;
        std::string op;
        std::string sentence;
    };

    struct Parameter {
        std::string name;
        double gradientNorm = 0;
        /// It would get this gradient if it were not.
        bool isFrozen = false;
    };

    std::vector<Row> rows;
    /// Infinities that masks put in on purpose do not count.
    std::optional<NonFinite> firstNonFinite;
    /// Those that a gradient reaches, in the order of their first use.
    std::vector<Parameter> parameters;
    int64_t objectiveClass = -1;
    /// The rows end before it.
    std::optional<Capture::Failure> failure;
    Strings warnings;
};

/// Keeps no tensors. Times are from a second pass without gradients, once caches are warm.
Survey survey(const Network& network, const NamedTensors& inputs, const RunOptions& run = {},
              const std::optional<Objective>& objective = {}, const Progress& progress = {});

struct Drift {
    struct Row {
        std::string path;
        size_t call = 0;
        /// The largest difference over the reference's largest magnitude. Absent where the shapes
        /// differ, the node is gone, or its output was not kept.
        std::optional<double> error;
    };

    /// Those of the reference.
    std::vector<Row> rows;
    /// The first row whose values or shape differ, or whose node is gone.
    std::optional<size_t> first;
    Strings warnings;
};

/// Compares two networks, or one in two precisions, node by node.
Drift drift(const Network& reference, const RunOptions& referenceRun, const Network& other,
            const RunOptions& otherRun, const NamedTensors& inputs, const Progress& progress = {});

} // namespace moduscope
