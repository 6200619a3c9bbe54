#pragma once

#include "model/capture/capture.h"
#include "model/transforms/transform.h"

namespace moduscope {

/// The file's example. A scripted file has none, so usual shapes that fit its first layer are to be
/// tried. They never depend on the user's data: a recipe must do the same everywhere.
std::vector<NamedTensors> candidateInputs(const Network& network);

/// One forward pass before a step changes the program, by which the change is checked.
class StepCheck {
public:
    /// With `costs`, before() also has what each node takes and costs.
    StepCheck(const Network& network, Progress progress, bool costs = false);

    /// False if the model runs on no known input. A warning then says that `what` is unchecked.
    bool ranOrWarns(Edit& edit, std::string_view what) const;
    bool ran() const { return m_capture.has_value(); }
    const NamedTensors& inputs() const { return m_inputs; }
    /// With the shapes of all nodes.
    const Capture& before() const { return m_capture.value(); }
    /// The same pass of the changed network. Throws Error if it fails.
    Capture after(const Network& network) const;

private:
    Progress m_progress;
    NamedTensors m_inputs;
    std::optional<Capture> m_capture;
};

} // namespace moduscope
