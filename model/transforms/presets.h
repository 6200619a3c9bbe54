#pragma once

#include "model/core/network.h"
#include "model/transforms/recipe.h"

namespace moduscope {

/// The usual ways to freeze a model. Each sets the state of every parameter.
enum class Preset {
    AllButHead,
    AllBefore,
    OnlyNormalisation,
    OnlyBiases,
    Invert,
    LastBlocks,
    OnlyAttention,
    OnlyMlp
};

struct PresetSteps {
    /// Ordinary freeze and unfreeze steps.
    Recipe steps;
    /// For the undo stack: "train only the biases".
    std::string title;
    /// What the steps amount to, in one sentence.
    std::string summary;
    Strings warnings;
};

/// Why Preset::AllBefore cannot start from this module; empty if it can.
std::string obstacleToFreezingBefore(const Network& network, const std::string& path);

/// `path` is the module that Preset::AllBefore ends at, or the first of Preset::LastBlocks. Throws
/// Error if the model has nothing that the preset could keep trainable.
PresetSteps stepsFor(Preset preset, const Network& network, const std::string& path = {});

/// The step that freezes or unfreezes one tensor. A layer can only update its statistics together,
/// so one of them stands for all.
Step stepToTrain(const Network& network, const Outline::TensorName& name, bool trained);

} // namespace moduscope
