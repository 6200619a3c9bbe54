#pragma once

// Private to the engine: this header includes Torch.

#include <ATen/core/Tensor.h>
#include <c10/core/Event.h>

// Copies between the host and a GPU for which neither waits.

namespace moduscope {

enum class SideStream { Uploads, Recording };

/// Always the same one, since the allocator keeps freed memory apart for each stream.
c10::Stream sideStreamOf(at::Device device, SideStream purpose);

/// Host memory that the GPU can copy from by itself. The allocator reuses it once that is done.
at::Tensor pinnedEmpty(at::IntArrayRef shape, at::ScalarType type, at::Device device);
/// The tensor itself if it is in such memory.
at::Tensor pinned(const at::Tensor& value, at::Device device);

/// The tensor on the device, ready for the current stream. The copy runs beside whatever that
/// stream is still computing.
at::Tensor upload(const at::Tensor& value, at::Device device);

/// Tensors on their way to the host, behind all that is queued so far. They may be undefined.
class Download {
public:
    /// How many batches should be queued behind one that is waited for, to keep a GPU busy.
    static constexpr size_t lag = 2;

    explicit Download(std::vector<at::Tensor> tensors);

    const std::vector<at::Tensor>& wait() const;

private:
    std::vector<at::Tensor> m_tensors;
    std::optional<c10::Event> m_arrival;
};

} // namespace moduscope
