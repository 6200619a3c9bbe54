#include "model/runtime/cuda_graph.h"

#include "model/base/error.h"

#include <dlfcn.h>

namespace moduscope {
namespace {

template <typename... Arguments> auto methodOfGraph(const char* mangled)
{
    // Without that library this is RTLD_DEFAULT, where the tests' simulated GPU has the symbols.
    static void* const library = dlopen("libtorch_cuda.so", RTLD_LAZY | RTLD_NOLOAD);
    void* method = dlsym(library, concat("_ZN2at4cuda9CUDAGraph", mangled).c_str());
    if (method == nullptr)
        fail("this LibTorch has other functions for them");
    return reinterpret_cast<void (*)(void*, Arguments...)>(method);
}

} // namespace

CudaGraph::CudaGraph(const std::function<void()>& work)
    : m_destroy(methodOfGraph<>("D1Ev"))
    , m_replay(methodOfGraph<>("6replayEv"))
{
    using Pool = std::pair<uint64_t, uint64_t>;
    constexpr int otherThreadsGoOn = 1; // cudaStreamCaptureModeThreadLocal
    const auto begin =
        methodOfGraph<Pool, int>("13capture_beginESt4pairIyyE21cudaStreamCaptureMode");
    const auto end = methodOfGraph<>("11capture_endEv");
    methodOfGraph<bool>("C1Eb")(m_object.data(), /*keep_graph=*/false);
    std::unique_ptr<void, void (*)(void*)> unfinished(m_object.data(), m_destroy);
    begin(m_object.data(), {}, otherThreadsGoOn);
    try {
        work();
    } catch (...) {
        end(m_object.data());
        throw;
    }
    end(m_object.data());
    std::ignore = unfinished.release();
}

CudaGraph::~CudaGraph()
{
    m_destroy(m_object.data());
}

void CudaGraph::replay()
{
    m_replay(m_object.data());
}

} // namespace moduscope
