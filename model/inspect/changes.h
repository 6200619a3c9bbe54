#pragma once

#include "model/core/selector.h"

namespace moduscope {

/// What a step changes, indexed by the outline before it.
struct Touched {
    /// By node: it goes, its class or its children change, or one of its own tensors does.
    std::vector<bool> nodes;
    /// By tensor name: it goes, or its values or flags change.
    std::vector<bool> tensors;
};

/// Compares the two. If only their programs differ, it takes the step's selection.
Touched touchedBetween(const Network& before, const Network& after, const Selection& selection);
/// All that a selection lets a step reach.
Touched touchedAtMost(const Network& network, const Selection& selection);

/// How a model's outputs on one input differ after a step.
struct OutputChange {
    struct Side {
        std::vector<Shape> shapes;
        /// Of the first sample, by name or number. Empty unless the output looks like scores.
        std::string topClass;
    };

    Side before;
    Side after;
    /// Over all outputs; infinite if a value stopped or began being finite. Absent if shapes
    /// differ.
    std::optional<double> largestDifference;
    /// The largest finite magnitude before, as a yardstick.
    double largestValue = 0;
};

/// `tokens` names the scores of a language model.
OutputChange compareOutputs(const Network& before, const NamedTensors& outputsBefore,
                            const Network& after, const NamedTensors& outputsAfter,
                            const Strings& tokens = {});

} // namespace moduscope
