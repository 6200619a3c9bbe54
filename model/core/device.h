#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace moduscope {

struct Device {
    /// As PyTorch writes it: "cpu", "cuda:0".
    std::string name = "cpu";
    /// What fails on it runs on the CPU instead, with a warning.
    bool mayFallBack = false;

    bool isCpu() const { return name == "cpu"; }
    bool operator==(const Device& other) const { return name == other.name; }
};

/// The GPUs, then the CPU: the first is the automatic choice.
std::vector<Device> availableDevices();

/// Resolves "auto", "cpu", "cuda" or "cuda:N". Only the first may fall back. Throws Error for a
/// device that is not there.
Device chooseDevice(std::string_view request);

/// The arithmetic of one run, which edits nothing. Those of 16 bits use autocast. TF32 is float32
/// with shorter factors in a GPU's products, and plain float32 on the CPU.
enum class Precision { Full, BFloat16, Float16, Tf32 };
inline constexpr std::array allPrecisions = {Precision::Full, Precision::BFloat16,
                                             Precision::Float16, Precision::Tf32};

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
