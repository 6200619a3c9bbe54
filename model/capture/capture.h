#pragma once

#include "model/base/progress.h"
#include "model/capture/objective.h"
#include "model/core/device.h"
#include "model/core/network.h"
#include "model/runtime/call_record.h"

#include <map>

namespace moduscope {

struct CaptureRequest {
    /// Paths of modules and wrappers.
    Strings taps;
    /// Also note the output shape of every other node, which costs next to nothing.
    bool allShapes = false;
    RunOptions run;
    /// With `allShapes`, note what each node takes in and what it costs too.
    bool costs = false;
    /// The nodes whose inputs are kept.
    Strings inputTaps;
    /// Those whose outputs' gradients are. They need an `objective`.
    Strings gradientTaps;
    /// Those that get statistics and gradient norms, for which no tensor is kept.
    Strings measuredTaps;
    /// With one, the pass also runs backwards. Frozen parameters get gradients too, on copies.
    std::optional<Objective> objective;
    /// Time every node that is recorded.
    bool times = false;
    /// The bytes that may be kept. What does not fit is left out, with a warning.
    int64_t budget = INT64_MAX;
    /// An operator that fails ends the capture instead of throwing.
    bool keepsPartial = false;
};

/// What nodes output in one forward pass. All tensors are private copies on the CPU.
struct Capture {
    using Call = CallRecord;

    struct Failure {
        /// The innermost node around the operator.
        std::string path;
        /// With the operator and the shapes of its arguments.
        std::string message;
        std::string details;
    };

    /// What tensorsOf() can list.
    enum class Part { Outputs, Inputs, Gradients };

    NamedTensors outputs;
    /// By path, in order of calling. A node that did not run is absent.
    std::map<std::string, std::vector<Call>> calls;
    Strings warnings;
    /// The one that computed it.
    Device device;
    std::optional<Failure> failure;
    /// The nodes of which something was not kept.
    Strings overBudget;
    int64_t keptBytes = 0;
    /// The class that the objective took for the first sample.
    int64_t objectiveClass = -1;
    std::map<TensorId, double> parameterGradientNorms;

    /// The cost of a node over all its calls, with the input shapes of the first.
    Cost costOf(const std::string& path) const;
    /// A node's tensors as `<path>`, `<path>@1` for its second call, `<path>:0` for a member.
    /// Inputs and gradients have `/input` and `/grad` before the member.
    NamedTensors tensorsOf(const std::string& path, Part part = Part::Outputs) const;
};

/// The paths that selectors name as taps. Hidden reshapes count only when asked for by their
/// operator or their exact name. Throws Error for a selector that names no node that runs.
Strings resolveTaps(const Network& network, const Strings& selectors, Strings& warnings);

Capture capture(const Network& network, const NamedTensors& inputs, const CaptureRequest& request,
                const Progress& progress = {});

using CaptureBatch = std::function<Capture(const NamedTensors& inputs)>;

/// Prepares the model once, and gives `work` a function that captures one batch with it. Returns
/// the warnings of all batches.
Strings captureMany(const Network& network, const CaptureRequest& request, const Progress& progress,
                    const std::function<void(const CaptureBatch&)>& work);

} // namespace moduscope
