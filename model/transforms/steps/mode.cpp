#include "model/graph/program.h"
#include "model/transforms/registry.h"
#include "model/transforms/surgery.h"

#include <algorithm>

namespace moduscope {
namespace {

void setMode(Edit& edit)
{
    const bool training = edit.option<bool>("training");
    const Listing& listing = edit.network.program().listing();
    const auto& nodes = edit.network.outline().nodes();
    const auto isHeld = [&](const Module::Slot& slot) {
        return edit.network.tensor(slot.tensor).held;
    };

    Surgery surgery(edit.network);
    Strings held;
    for (size_t node = 0; node < nodes.size(); ++node) {
        const Module& module = *nodes[node].module;
        if (!edit.selection.covered[node] || module.isWrapper())
            continue;
        const bool isStill = training && std::ranges::any_of(module.tensors, isHeld);
        if (isStill)
            held.push_back(nodes[node].path);
        surgery.rewrite.modes[nodes[node].path] = training && !isStill;
    }
    if (surgery.rewrite.modes.empty())
        fail(inQuotes(edit.step.select),
             " has no module; a functional call has the mode of its module");

    const bool isRecorded = !listing.inputs.empty() && listing.inputs.front().recordedShape;
    if (training && isRecorded && !listing.recordedInTraining)
        edit.warnings.emplace_back(
            "Only dropout and normalisation were switched. A graph that was recorded in eval mode "
            "has lost DropPath and attention dropout for good.");
    if (!held.empty())
        edit.warnings.push_back(concat(
            "These stay in eval mode, as their statistics are held: ", abridged(held, 3), '.'));
    edit.summary =
        concat("Put ", counted(std::ssize(surgery.rewrite.modes) - std::ssize(held), "module"),
               " in ", training ? "train" : "eval", " mode.");
    surgery.finish();
}

} // namespace

Transform modeTransform()
{
    return {"mode",
            "Train or eval mode",
            "Switches dropout and normalisation layers as train() and eval() would. Evaluations "
            "always run in eval mode.",
            {{"training", "Train mode", true, /*required=*/true}},
            setMode,
            /*needsProgram=*/true};
}

} // namespace moduscope
