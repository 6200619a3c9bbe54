#pragma once

// Private to the engine: this header includes Torch.

#include "model/core/device.h"
#include "model/core/network.h"
#include "model/graph/graph.h"

namespace moduscope {

/// A forward pass that autograd records, in two parts: the prefix, which reads nothing that
/// training changes and so need run only once for a batch, and the rest.
class TrainingPass {
public:
    virtual ~TrainingPass() = default;

    /// All that the rest needs of one batch. `inputs` are what bindInputs() gives.
    virtual ir::Stack runPrefix(const std::vector<Tensor>& inputs,
                                const Progress& progress) const = 0;
    /// Leaves `start` as it was.
    virtual NamedTensors runRest(const ir::Stack& start, const Progress& progress) const = 0;
};

// Both work on the network's own tensors, which must be on the device, and follow its mode steps.

/// Normalisation layers in train mode update the network's statistics in place. `changing` are the
/// tensors that end the prefix. Throws Error for a program that cannot be laid out flat.
std::unique_ptr<TrainingPass> dividedPass(const Network& network, const RunOptions& options,
                                          const std::vector<Tensor>& changing);

/// For any program. Its prefix is empty, and it updates no statistics.
std::unique_ptr<TrainingPass> wholePass(const Network& network, const RunOptions& options);

} // namespace moduscope
