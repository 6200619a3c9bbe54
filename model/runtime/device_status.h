#pragma once

#include "model/core/device.h"

#include <cstdint>
#include <optional>
#include <string>

namespace moduscope {

/// What the system tells of a device. What it does not tell is left empty.
struct DeviceStatus {
    Device device;
    /// "NVIDIA A100-SXM4-40GB".
    std::string product;
    std::optional<int64_t> freeBytes;
    std::optional<int64_t> totalBytes;

    /// "cuda:0: NVIDIA A100-SXM4-40GB, 39.2 GB free".
    std::string text() const;
};

/// Makes no CUDA context, which would take memory on a GPU that is only being looked at. It may
/// wait for the driver, so it is not for the GUI thread.
DeviceStatus statusOf(const Device& device);

} // namespace moduscope
