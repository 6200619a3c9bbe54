#pragma once

#include "model/core/network.h"
#include "model/transforms/recipe.h"

namespace moduscope {

/// What turns the eager model of an opened file into the edited one. The members are the tables
/// of resources/plan/template.py, and hold full names.
struct TrainingPlan {
    struct LowRank {
        std::string base;
        double scale = 1;
        /// Only its own layer reads the base weight.
        bool isPrivate = false;
    };

    Strings frozen;
    Strings trainable;
    Strings held;
    Strings unshared;
    Strings skipped;
    Strings folded;
    Strings removed;
    Strings rebuilt;
    std::vector<LowRank> adapters;
    NamedTensors values;
    Strings notReproduced;
};

/// The steps, and parts of steps, that no plan can make, each with the reason. It reads no values.
Strings leftOutOfPlan(const Network& original, const Network& edited, const Recipe& recipe);

/// `recipe` leads from `original` to `edited`.
TrainingPlan makePlan(const Network& original, const Network& edited, const Recipe& recipe,
                      const Progress& progress = {});

} // namespace moduscope
