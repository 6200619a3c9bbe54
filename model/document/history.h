#pragma once

#include "model/core/network.h"
#include "model/transforms/recipe.h"

namespace moduscope {

/// A step that has succeeded, with the networks on both sides of it.
struct AppliedStep {
    Step step;
    Snapshot before;
    Snapshot after;
    std::string summary;
    Strings warnings;
    /// Stays the same when the step is switched or replayed.
    uint64_t id = 0;
};
using AppliedStepPtr = std::shared_ptr<const AppliedStep>;

/// As describe(), but in the words of the step's dialog, and with a file that travels with the step
/// by its name alone.
std::string caption(const Step& step);

/// Throws what applyStep() does.
AppliedStepPtr runStep(const Snapshot& network, const Step& step, const Progress& progress);

/// The steps that lead from a file to the network on the screen. It is a cheap value, which the
/// undo stack stores whole.
struct History {
    Snapshot original;
    std::vector<AppliedStepPtr> steps;
    /// The steps beyond this many have been gone back on. Any edit drops them.
    size_t applied = 0;

    bool operator==(const History&) const = default;

    const Snapshot& network() const { return applied == 0 ? original : steps[applied - 1]->after; }
    /// The network to open data for. See Transform::bearsOnData.
    const Snapshot& reader() const;
    /// The position of an applied step.
    std::optional<size_t> find(uint64_t id) const;
    /// The applied steps, with those that are switched off.
    Recipe recipe() const;
    /// The captions of the applied steps that are switched on.
    Strings captions() const;

    void append(AppliedStepPtr step);
    /// With `replacement`, or nothing, in the place of an applied step, and the later ones
    /// replayed. Throws Error naming the step that fails by its present number.
    History revised(size_t index, const std::optional<Step>& replacement,
                    const Progress& progress) const;
};

} // namespace moduscope
