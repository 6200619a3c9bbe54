#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/core/stack.h>

#include <functional>
#include <map>

/// A device on PyTorch's PrivateUse1 key that computes on the CPU, but is as strict as a GPU. The
/// tests load it with LD_PRELOAD; docs/development.md says what it imitates.
namespace simulated {

inline const at::Device device(at::kPrivateUse1, 0);

using Work = std::function<void()>;

c10::Allocator* deviceAllocator();
bool isPinned(const void* data);

/// Runs a kernel on the current stream, after the uploads that it is ordered behind.
void launch(const Work& kernel);
/// A copy on the current stream, which happens only once something is ordered behind it.
void queueUpload(Work copy);
/// Likewise, but only the host's waiting completes it.
void queueDownload(Work copy);
/// The host waits for the current stream.
void drain();

/// While `kernels` is not null, this thread's launches are added to it, and waiting is an error.
void recordInto(std::vector<Work>* kernels);

/// Adds to a figure of the report.
void count(const std::string& figure, int64_t amount = 1);

/// While one exists, this thread's copies are part of a kernel, and count for nothing.
struct InsideKernel {
    InsideKernel() { ++depth; }
    ~InsideKernel() { --depth; }
    InsideKernel(const InsideKernel&) = delete;
    InsideKernel& operator=(const InsideKernel&) = delete;

    static inline thread_local int depth = 0;
};

} // namespace simulated
