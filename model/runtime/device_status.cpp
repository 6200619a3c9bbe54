#include "model/runtime/device_status.h"

#include "model/base/text.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <fstream>
#include <string_view>

namespace moduscope {
namespace {

/// The rest of a file's first line that starts with `key`, without the colon that may follow it.
std::string valueIn(const char* path, std::string_view key)
{
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
        if (line.starts_with(key))
            return line.substr(std::min(line.size(), line.find_first_not_of(" \t:", key.size())));
    }
    return {};
}

std::optional<int64_t> numberAtStart(std::string_view text, int64_t unit = 1)
{
    int64_t number = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc())
        return std::nullopt;
    return number * unit;
}

void describeProcessor(DeviceStatus& status)
{
    status.product = valueIn("/proc/cpuinfo", "model name");
    for (const std::string_view mark : {"(R)", "(TM)"}) {
        for (size_t at = 0; (at = status.product.find(mark)) != std::string::npos;)
            status.product.erase(at, mark.size());
    }
    status.freeBytes = numberAtStart(valueIn("/proc/meminfo", "MemAvailable"), 1024);
    status.totalBytes = numberAtStart(valueIn("/proc/meminfo", "MemTotal"), 1024);

    // In a container those are the host's. The pages of files make way, so they count as free.
    const auto limit = numberAtStart(valueIn("/sys/fs/cgroup/memory.max", ""));
    const auto used = numberAtStart(valueIn("/sys/fs/cgroup/memory.stat", "anon "));
    if (limit && used) {
        const int64_t left = std::max<int64_t>(0, *limit - *used);
        status.freeBytes = std::min(status.freeBytes.value_or(left), left);
        status.totalBytes = std::min(status.totalBytes.value_or(*limit), *limit);
    }
}

/// One of the driver's libraries, whose functions all return 0 for success. It is never closed.
class Driver {
public:
    explicit Driver(const char* file)
        : m_library(dlopen(file, RTLD_LAZY | RTLD_LOCAL))
    {
    }

    template <typename... Arguments> bool call(const char* name, Arguments... arguments) const
    {
        void* function = m_library != nullptr ? dlsym(m_library, name) : nullptr;
        return function != nullptr
            && reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
    }

private:
    void* m_library;
};

/// CUDA tells the free memory only within a context, and NVML numbers the GPUs in its own way, so
/// the bus address leads from one to the other.
void describeGpu(int index, DeviceStatus& status)
{
    static const Driver cuda("libcuda.so.1");
    int gpu = 0;
    if (!cuda.call("cuInit", 0U) || !cuda.call("cuDeviceGet", &gpu, index))
        return;
    std::array<char, 256> text{};
    const int room = int(text.size()) - 1;
    if (cuda.call("cuDeviceGetName", text.data(), room, gpu))
        status.product = text.data();
    size_t total = 0;
    if (!cuda.call("cuDeviceTotalMem_v2", &total, gpu))
        return;
    status.totalBytes = int64_t(total);

    static const Driver nvml("libnvidia-ml.so.1");
    static const bool hasNvml = nvml.call("nvmlInit_v2");
    struct {
        uint64_t total = 0;
        uint64_t free = 0;
        uint64_t used = 0;
    } memory;
    void* handle = nullptr;
    const bool isKnown = hasNvml && cuda.call("cuDeviceGetPCIBusId", text.data(), room, gpu)
        && nvml.call("nvmlDeviceGetHandleByPciBusId_v2", text.data(), &handle)
        && nvml.call("nvmlDeviceGetMemoryInfo", handle, &memory);
    // A MIG slice has the address of the whole card, whose free memory is not the slice's.
    if (isKnown && memory.total < total + total / 4)
        status.freeBytes = int64_t(memory.free);
}

} // namespace

std::string DeviceStatus::text() const
{
    Strings facts;
    if (!product.empty())
        facts.push_back(shortened(trimmed(product), 36));
    if (freeBytes)
        facts.push_back(bytesText(*freeBytes) + " free");
    else if (totalBytes)
        facts.push_back(bytesText(*totalBytes) + " in all");
    return facts.empty() ? device.name : concat(device.name, ": ", join(facts));
}

DeviceStatus statusOf(const Device& device)
{
    constexpr std::string_view prefix = "cuda:";
    DeviceStatus status{device};
    if (device.isCpu())
        describeProcessor(status);
    else if (device.name.starts_with(prefix))
        describeGpu(int(numberAtStart(device.name.substr(prefix.size())).value_or(0)), status);
    return status;
}

} // namespace moduscope
