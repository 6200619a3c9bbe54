#pragma once

#include "model/core/network.h"
#include "model/transforms/step.h"
#include <set>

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

    /// A number that a module's code passes to a reshape, a split or a slice.
    struct Size {
        std::string module;
        std::string kind;
        size_t length = 0;
        size_t element = 0;
        int64_t was = 0;
        int64_t is = 0;

        auto operator<=>(const Size&) const = default;
    };

    Strings frozen;
    Strings trainable;
    Strings held;
    Strings unshared;
    Strings skipped;
    Strings folded;
    Strings removed;
    Strings rebuilt;
    Strings heads;
    std::set<Size> sizes;
    std::vector<LowRank> adapters;
    NamedTensors values;
    /// By the path of a module, the function that takes its place.
    Pairs activations;
    /// By the name of a tensor, where a cast has changed it.
    Pairs dtypes;
    Strings inTrainMode;
    Strings inEvalMode;
};

/// Why no plan can make these edits. Empty if one can. It reads no values.
std::string obstacleToPlan(const Network& original, const Network& edited);

/// Throws Error with that obstacle.
TrainingPlan makePlan(const Network& original, const Network& edited,
                      const Progress& progress = {});

/// The same for a format that holds weights and no code, such as "an adapter". Throws Error if a
/// step has changed the modules.
TrainingPlan planOfWeights(const Network& original, const Network& edited, std::string_view format,
                           const Progress& progress);

/// The names of all trainable parameters, as a plan has them.
Strings trainableNames(const Network& network);

} // namespace moduscope
