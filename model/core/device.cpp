#include "model/core/device.h"

#include "model/base/error.h"
#include "model/core/cuda_library.h"

#include <ATen/DeviceAccelerator.h>

#include <array>
#include <regex>

namespace moduscope {
namespace {

constexpr auto precisionNames = std::to_array<std::pair<std::string_view, Precision>>({
    {"32-true", Precision::Full},
    {"32", Precision::Full},
    {"bf16-mixed", Precision::BFloat16},
    {"bf16", Precision::BFloat16},
    {"16-mixed", Precision::Float16},
    {"16", Precision::Float16},
    {"float32", Precision::Full},
    {"bfloat16", Precision::BFloat16},
    {"float16", Precision::Float16},
    {"tf32", Precision::Tf32},
});

} // namespace

std::vector<Device> availableDevices()
{
    loadCuda();
    const c10::DeviceIndex gpus = at::accelerator::deviceCount();
    std::vector<Device> devices(gpus + 1);
    for (c10::DeviceIndex index = 0; index < gpus; ++index)
        devices.at(size_t(index)).name = at::Device(at::getAccelerator().value(), index).str();
    return devices;
}

Device chooseDevice(std::string_view request)
{
    if (request == "cpu")
        return {};
    const std::vector<Device> devices = availableDevices();
    if (request == "auto")
        return {.name = devices.front().name, .mayFallBack = true};
    Strings names;
    for (const Device& device : devices) {
        if (device.name == request || device.name.starts_with(concat(request, ':')))
            return device;
        names.push_back(device.name);
    }
    if (!std::regex_match(request.begin(), request.end(), std::regex("cuda(:[0-9]+)?")))
        fail("unknown device ", inQuotes(request), "; use auto, cpu, cuda or cuda:N");
    if (devices.size() > 1)
        fail("device ", inQuotes(request), " is not available; this machine has ", join(names));
    fail("device ", inQuotes(request), " is not available: ",
         loadCuda() ? "no CUDA GPU with a working driver was found"
                    : "this LibTorch has no CUDA GPU support",
         ". Use cpu or auto.");
}

Precision precisionNamed(std::string_view name)
{
    Strings names;
    for (const auto& [known, precision] : precisionNames) {
        if (known == name)
            return precision;
        names.emplace_back(known);
    }
    fail("unknown precision ", inQuotes(name), "; use one of ", join(names));
}

std::string_view precisionTitle(Precision precision)
{
    return std::array{"float32", "bfloat16", "float16", "tf32"}.at(size_t(precision));
}

std::string_view precisionName(Precision precision)
{
    return std::ranges::find(precisionNames, precision,
                             [](const auto& entry) { return entry.second; })
        ->first;
}

} // namespace moduscope
