// PyTorch's class for CUDA graphs, as far as model/runtime/cuda_graph.cpp looks it up.

#include "tests/simulated_gpu/machine.h"

// NOLINTBEGIN(readability-identifier-naming)
enum cudaStreamCaptureMode : int;

namespace at::cuda {

struct CUDAGraph {
    explicit CUDAGraph(bool keepsGraph);
    ~CUDAGraph();
    CUDAGraph(const CUDAGraph&) = delete;
    CUDAGraph& operator=(const CUDAGraph&) = delete;

    void capture_begin(std::pair<unsigned long long, unsigned long long> pool,
                       cudaStreamCaptureMode mode);
    void capture_end();
    void replay();

    std::vector<simulated::Work> kernels;
};

CUDAGraph::CUDAGraph(bool /*keepsGraph*/) { }

CUDAGraph::~CUDAGraph() = default;

void CUDAGraph::capture_begin(std::pair<unsigned long long, unsigned long long> /*pool*/,
                              cudaStreamCaptureMode /*mode*/)
{
    simulated::recordInto(&kernels);
}

void CUDAGraph::capture_end()
{
    simulated::recordInto(nullptr);
    simulated::count("recorded_kernels", std::ssize(kernels));
}

void CUDAGraph::replay()
{
    simulated::count("replays");
    for (const simulated::Work& kernel : kernels)
        simulated::launch(kernel);
}

} // namespace at::cuda
// NOLINTEND(readability-identifier-naming)
