#pragma once

// Private to the engine: this header includes Torch.

#include "model/runtime/cuda_graph.h"
#include "model/runtime/executor.h"

namespace moduscope::ir {

/// Runs an optimised graph many times on a GPU, and invests in the shapes of the first call: cuDNN
/// tries its algorithms on them, and their kernels are launched together as one CUDA graph.
class Repeater {
public:
    Repeater(const Executor& executor, const Device& device);

    /// As Executor::run().
    NamedTensors run(Executor::Call call);
    /// Gives up the CUDA graph for good. Returns whether that has freed memory.
    bool release();
    /// Whether a CUDA graph was used, or why making it failed. Otherwise empty.
    const std::string& note() const { return m_note; }

private:
    struct Recording {
        /// The graph reads and writes these very tensors.
        Stack arguments;
        NamedTensors outputs;
        std::optional<CudaGraph> graph;

        NamedTensors replay(const Stack& given);
    };

    bool areUsual(const Stack& arguments);
    void record(const Stack& arguments);

    const Executor& m_executor;
    at::Device m_device;
    std::optional<std::vector<Shape>> m_usualShapes;
    bool m_mayRecord;
    std::unique_ptr<Recording> m_recording;
    std::string m_note;
};

} // namespace moduscope::ir
