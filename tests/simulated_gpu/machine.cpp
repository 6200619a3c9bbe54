#include "tests/simulated_gpu/machine.h"

#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <c10/core/impl/alloc_cpu.h>

#include <fstream>
#include <list>
#include <mutex>

namespace simulated {
namespace {

struct Copy {
    c10::StreamId stream = 0;
    int64_t number = 0;
    bool isDownload = false;
    Work work;
};

struct Event {
    c10::StreamId stream = 0;
    int64_t copies = 0;
    int64_t kernels = 0;
};

struct State {
    std::recursive_mutex mutex;
    /// The size of each block, by its start.
    std::map<const void*, size_t> deviceBlocks;
    std::map<const void*, size_t> pinnedBlocks;
    size_t usedBytes = 0;
    std::list<Copy> queue;
    int64_t copies = 0;
    int64_t kernels = 0;
    /// The number of kernels when the host last waited for all.
    int64_t awaited = 0;
    c10::StreamId streams = 0;
    std::map<std::string, int64_t> figures;
};

State& state()
{
    static auto* const one = new State; // tensors may outlive static objects
    return *one;
}

thread_local c10::StreamId currentStream = 0;
thread_local std::vector<Work>* recording = nullptr;

void writeReport()
{
    const char* path = std::getenv("SIMULATED_GPU_REPORT");
    if (path == nullptr)
        return;
    std::ofstream file(path);
    for (const auto& [name, value] : state().figures)
        file << name << ' ' << value << '\n';
}

void complete(const std::function<bool(const Copy&)>& isDue)
{
    state().queue.remove_if([&](const Copy& copy) {
        if (isDue(copy))
            copy.work();
        return isDue(copy);
    });
}

/// A wait counts if it leaves the device with nothing to do.
void waitFor(const Event& event)
{
    const std::scoped_lock lock(state().mutex);
    TORCH_CHECK(recording == nullptr, "operation not permitted when stream is capturing");
    complete([&](const Copy& copy) {
        return copy.stream == event.stream && copy.number <= event.copies;
    });
    if (event.kernels == state().kernels
        && std::exchange(state().awaited, event.kernels) != event.kernels)
        count("waits");
}

Event eventOn(c10::StreamId stream)
{
    const std::scoped_lock lock(state().mutex);
    return {stream, state().copies, state().kernels};
}

void enqueue(Work work, bool isDownload)
{
    const std::scoped_lock lock(state().mutex);
    state().queue.push_back({currentStream, ++state().copies, isDownload, std::move(work)});
}

void release(void* data)
{
    const std::scoped_lock lock(state().mutex);
    if (const auto block = state().deviceBlocks.extract(data))
        state().usedBytes -= block.mapped();
    state().pinnedBlocks.erase(data);
    c10::free_cpu(data);
}

class Allocator : public c10::Allocator {
public:
    explicit Allocator(at::Device place)
        : m_place(place)
    {
    }

    c10::DataPtr allocate(size_t bytes) override
    {
        if (bytes == 0)
            return {nullptr, m_place};
        const std::scoped_lock lock(state().mutex);
        if (!m_place.is_cpu())
            reserve(bytes);
        void* data = c10::alloc_cpu(bytes);
        std::memset(data, 0xFF, bytes); // NaN, for whoever reads it too early
        (m_place.is_cpu() ? state().pinnedBlocks : state().deviceBlocks)[data] = bytes;
        return {data, data, release, m_place};
    }

    void copy_data(void* target, const void* source, size_t bytes) const override
    {
        default_copy_data(target, source, bytes);
    }

private:
    static void reserve(size_t bytes)
    {
        const char* cap = std::getenv("SIMULATED_GPU_BYTES");
        const size_t total = cap != nullptr ? std::stoull(cap) : SIZE_MAX;
        const size_t free = total - std::min(total, state().usedBytes);
        TORCH_CHECK_WITH(OutOfMemoryError, bytes <= free, "CUDA out of memory. Tried to allocate ",
                         bytes, " bytes. GPU 0 has a total capacity of ", total, " bytes of which ",
                         free, " bytes is free. See the documentation.");
        state().usedBytes += bytes;
        count("peak_bytes",
              std::max<int64_t>(0, int64_t(state().usedBytes) - state().figures["peak_bytes"]));
    }

    at::Device m_place;
};

class Guard : public c10::impl::NoOpDeviceGuardImpl<at::kPrivateUse1> {
public:
    at::Device exchangeDevice(at::Device /*other*/) const override { return device; }
    at::Device getDevice() const override { return device; }
    c10::Stream getStream(at::Device /*device*/) const noexcept override
    {
        return stream(currentStream);
    }
    c10::Stream getDefaultStream(at::Device /*device*/) const override { return stream(0); }
    c10::Stream getNewStream(at::Device /*device*/, int /*priority*/) const override
    {
        return stream(++state().streams);
    }
    c10::Stream exchangeStream(c10::Stream other) const noexcept override
    {
        return stream(std::exchange(currentStream, other.id()));
    }
    void synchronizeStream(const c10::Stream& which) const override
    {
        waitFor(eventOn(which.id()));
    }

    void record(void** event, const c10::Stream& which, c10::DeviceIndex index,
                c10::EventFlag /*flag*/) const override
    {
        destroyEvent(std::exchange(*event, new Event(eventOn(which.id()))), index);
    }
    void destroyEvent(void* event, c10::DeviceIndex /*index*/) const noexcept override
    {
        delete static_cast<Event*>(event);
    }
    void synchronizeEvent(void* event) const override { waitFor(*static_cast<Event*>(event)); }
    void block(void* handle, const c10::Stream& waiting) const override
    {
        const std::scoped_lock lock(state().mutex);
        const auto& event = *static_cast<Event*>(handle);
        for (Copy& copy : state().queue) {
            if (copy.stream == event.stream && copy.number <= event.copies)
                copy.stream = waiting.id();
        }
    }

private:
    static c10::Stream stream(c10::StreamId id)
    {
        return c10::Stream(c10::Stream::UNSAFE, device, id);
    }
};

class Hooks : public at::PrivateUse1HooksInterface {
public:
    bool isBuilt() const override { return true; }
    bool isAvailable() const override { return true; }
    bool hasPrimaryContext(c10::DeviceIndex /*index*/) const override { return true; }
    bool isPinnedPtr(const void* data) const override { return isPinned(data); }
    c10::Allocator* getPinnedMemoryAllocator() const override
    {
        static auto* const allocator = new Allocator(at::kCPU);
        return allocator;
    }
};

[[maybe_unused]] const bool isRegistered = [] {
    unsetenv("LD_PRELOAD"); // not for the Python helper
    c10::register_privateuse1_backend("simulated");
    c10::SetAllocator(at::kPrivateUse1, deviceAllocator());
    c10::impl::DeviceGuardImplRegistrar(at::kPrivateUse1, new Guard);
    at::RegisterPrivateUse1HooksInterface(new Hooks);
    return true;
}();

} // namespace

c10::Allocator* deviceAllocator()
{
    static auto* const allocator = new Allocator(at::Device(at::kPrivateUse1, 0));
    return allocator;
}

bool isPinned(const void* data)
{
    const std::scoped_lock lock(state().mutex);
    auto block = state().pinnedBlocks.upper_bound(data);
    if (block == state().pinnedBlocks.begin())
        return false;
    --block;
    return data < static_cast<const char*>(block->first) + block->second;
}

void launch(const Work& kernel)
{
    const std::scoped_lock lock(state().mutex);
    complete([](const Copy& copy) { return copy.stream == currentStream && !copy.isDownload; });
    ++state().kernels;
    kernel();
    if (recording != nullptr)
        recording->push_back(kernel);
}

void queueUpload(Work copy)
{
    enqueue(std::move(copy), false);
}

void queueDownload(Work copy)
{
    enqueue(std::move(copy), true);
}

void drain()
{
    waitFor(eventOn(currentStream));
}

void recordInto(std::vector<Work>* kernels)
{
    TORCH_CHECK(kernels == nullptr || currentStream != 0,
                "CUDA graphs must be captured on a non-default stream");
    recording = kernels;
}

void count(const std::string& figure, int64_t amount)
{
    // Not when the library loads, since the command line skips what was registered before it began.
    [[maybe_unused]] static const int willReport = std::atexit(writeReport);
    const std::scoped_lock lock(state().mutex);
    if (InsideKernel::depth == 0 || figure == "peak_bytes")
        state().figures[figure] += amount;
}

} // namespace simulated

/// For tests in the same process.
extern "C" int64_t simulatedFigure(const char* name)
{
    const std::scoped_lock lock(simulated::state().mutex);
    return name == std::string_view("used_bytes") ? int64_t(simulated::state().usedBytes)
                                                  : simulated::state().figures[name];
}
