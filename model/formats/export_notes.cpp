#include "model/formats/export_notes.h"

#include "model/core/adapters.h"
#include "model/core/training_state.h"
#include "model/graph/program.h"

#include <algorithm>

namespace moduscope {

ExportNotes exportNotes(const Network& network, Format format)
{
    const Outline& outline = network.outline();
    const auto anyTensor = [&](const auto& holds) {
        return std::ranges::any_of(outline.tensorNames(), [&](const Outline::TensorName& name) {
            return holds(network.tensor(name.tensor));
        });
    };
    const bool isTied = hasTies(network);
    const bool hasAdapters = !findAdapters(network).empty();

    ExportNotes notes;
    const auto add = [](Strings& list, bool applies, const char* phrase) {
        if (applies)
            list.emplace_back(phrase);
    };
    if (format == Format::Pt2 || format == Format::TorchScript) {
        notes.keeps = {"the forward pass with all edits", "weights", "requires_grad"};
        add(notes.keeps, isTied, "ties");
        add(notes.loses, format == Format::Pt2,
            "train() and eval(), which PyTorch refuses on a loaded program");
        add(notes.loses, anyTensor([](const TensorEntry& entry) { return entry.held; }),
            "the hold on normalisation statistics, except in Moduscope");
    } else {
        notes.keeps = {"weights, by name"};
        add(notes.keeps, isTied && format == Format::Checkpoint, "ties");
        add(notes.loses, network.hasProgram(),
            network.hasProgram() && network.program().hasEdits()
                ? "the forward pass, and the edits to it"
                : "the forward pass");
        notes.loses.emplace_back("the frozen state, which only Moduscope reads from the metadata");
        add(notes.loses, isTied && format == Format::Safetensors, "ties, as each name gets a copy");
        add(notes.loses, anyTensor([](const TensorEntry& entry) { return !entry.persistent; }),
            "non-persistent buffers");
        add(notes.loses,
            !network.hasProgram() && !network.origin().isStateDict
                && !network.origin().contents.empty(),
            "the source's other contents");
    }
    add(notes.keeps, hasAdapters, "adapters, unmerged");
    return notes;
}

} // namespace moduscope
