#pragma once

#include "model/core/network.h"
#include "model/core/progress.h"
#include "model/program/cost.h"
#include "model/program/device.h"

#include <map>

namespace moduscope {

class Dataset;

struct CaptureRequest {
    /// Paths of modules and wrappers.
    Strings taps;
    /// Also note the output shape of every other node, which costs next to nothing.
    bool allShapes = false;
    RunOptions run;
    /// With `allShapes`, note what each node takes in and what it costs too.
    bool costs = false;
};

/// What nodes output in one forward pass. All tensors are private copies on the CPU.
struct Capture {
    /// One call of one node. A tuple, list or dict has several members, listed depth first.
    struct Call {
        std::vector<Shape> shapes;
        /// Empty unless the node was tapped.
        std::vector<Tensor> tensors;
        Cost cost;
    };

    NamedTensors outputs;
    /// By path, in order of calling. A node that did not run is absent.
    std::map<std::string, std::vector<Call>> calls;
    Strings warnings;

    /// The cost of a node over all its calls, with the input shapes of the first.
    Cost costOf(const std::string& path) const;
    /// A node's tensors as `<path>`, `<path>@1` for its second call, `<path>:0` for a member.
    NamedTensors tensorsOf(const std::string& path) const;
};

/// The paths that selectors name as taps. Hidden reshapes count only when asked for by their
/// operator or their exact name. Throws Error for a selector that names no node that runs.
Strings resolveTaps(const Network& network, const Strings& selectors, Strings& warnings);

Capture capture(const Network& network, const NamedTensors& inputs, const CaptureRequest& request,
                const Progress& progress = {});

/// Captures all samples, `batchSize` at a time (0 chooses), and joins the batches in memory.
Capture capture(const Network& network, const Dataset& data, int64_t batchSize,
                const CaptureRequest& request, const Progress& progress = {});

} // namespace moduscope
