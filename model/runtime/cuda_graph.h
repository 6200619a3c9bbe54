#pragma once

#include <array>
#include <cstddef>
#include <functional>

namespace moduscope {

/// PyTorch's `at::cuda::CUDAGraph`. It is called by its symbols, since Moduscope neither links
/// LibTorch's CUDA library nor needs CUDA's headers, and LibTorch 2.11 has no other way to it.
class CudaGraph {
public:
    /// Records what `work` queues on the current stream, which must not be the default one. Throws
    /// Error if this LibTorch lacks the symbols.
    explicit CudaGraph(const std::function<void()>& work);
    ~CudaGraph();
    CudaGraph(const CudaGraph&) = delete;
    CudaGraph& operator=(const CudaGraph&) = delete;

    /// Queues the same on the current stream.
    void replay();

private:
    /// Many times what the object takes in any release.
    alignas(std::max_align_t) std::array<std::byte, 8192> m_object{};
    void (*m_destroy)(void*);
    void (*m_replay)(void*);
};

} // namespace moduscope
