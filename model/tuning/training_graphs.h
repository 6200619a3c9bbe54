#pragma once

// Private to the engine: this header includes Torch.

#include "model/core/network.h"
#include "model/runtime/executor.h"

namespace moduscope {

/// A forward pass that autograd records, in two parts: the prefix, which reads nothing that
/// training changes and so need run only once for a batch, and the rest.
///
/// It works on the network's own tensors, which must be on the device, and follows its mode steps.
class TrainingGraphs {
public:
    /// `changing` are the tensors that end the prefix. Normalisation layers in train mode update
    /// the network's statistics in place. Throws Error for a program that has no flat graph.
    TrainingGraphs(const Network& network, const RunOptions& options,
                   const std::vector<Tensor>& changing);
    /// For any program. The prefix is empty, and no statistics are updated.
    TrainingGraphs(const Network& network, const RunOptions& options);

    /// All that the rest needs of one batch. `inputs` are what bindInputs() gives.
    ir::Stack runPrefix(const std::vector<Tensor>& inputs, const Progress& progress) const;
    /// Leaves `start` as it was.
    NamedTensors runRest(const ir::Stack& start, const Progress& progress) const;

private:
    TrainingGraphs(std::pair<ir::Graph, ir::Graph> parts, const RunOptions& options);

    Device m_device;
    ir::Executor m_prefix;
    ir::Executor m_rest;
};

} // namespace moduscope
