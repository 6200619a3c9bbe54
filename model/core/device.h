#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace moduscope {

struct Device {
    /// As PyTorch writes it: "cpu", "cuda:0".
    std::string name = "cpu";

    bool isCpu() const { return name == "cpu"; }
    bool operator==(const Device&) const = default;
};

/// The GPUs, then the CPU: the first is the automatic choice.
std::vector<Device> availableDevices();

/// Resolves "auto", "cpu", "cuda" or "cuda:N". Throws Error for a device that is not there.
Device chooseDevice(std::string_view request);

/// The arithmetic of one run. The reduced ones use autocast, and edit nothing.
enum class Precision { Full, BFloat16, Float16 };

/// Throws Error, listing the names, for an unknown one.
Precision precisionNamed(std::string_view name);
/// As files and JSON have it: "32-true".
std::string_view precisionName(Precision precision);
/// For people: "float32".
std::string_view precisionTitle(Precision precision);

struct RunOptions {
    Device device;
    Precision precision = Precision::Full;
    /// Runs are in eval mode, except with this for the modules that a `mode` step has switched.
    bool followsModeSteps = false;
    /// Autograd records the run, for the tensors that require it.
    bool withGradients = false;

    bool operator==(const RunOptions&) const = default;
};

} // namespace moduscope
