#pragma once

#include "model/formats/pt2/plan.h"
#include "model/graph/program.h"

namespace moduscope::pt2 {

/// What one run of a plan goes by.
struct RunContext {
    const Listing& listing;
    const std::vector<bool>& taps;
    const Observer& observer;
    /// Stands in for every device that the graph names.
    at::Device device;
};

/// Runs the main block, calling each operator boxed through the dispatcher.
std::vector<c10::IValue> interpret(const Plan& plan, std::vector<c10::IValue> arguments,
                                   const RunContext& context);

} // namespace moduscope::pt2
