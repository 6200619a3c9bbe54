#include "model/runtime/lanes.h"

#include "model/base/error.h"

#include <ATen/Parallel.h>
#include <dlfcn.h>

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

namespace moduscope {
namespace {

/// Keeps this thread's operators to itself. at::set_num_threads() would also change what other
/// threads start with.
class ComputingAlone {
public:
    ComputingAlone()
        : m_openMp(at::get_num_threads())
    {
        call<void>("omp_set_num_threads", 1);
        m_mkl = call<int>("MKL_Set_Num_Threads_Local", 1);
    }

    ~ComputingAlone()
    {
        call<void>("omp_set_num_threads", m_openMp);
        call<int>("MKL_Set_Num_Threads_Local", m_mkl);
    }

    ComputingAlone(const ComputingAlone&) = delete;
    ComputingAlone& operator=(const ComputingAlone&) = delete;

private:
    /// By name, as each LibTorch brings its own OpenMP, and not all have MKL.
    template <typename Result> static Result call(const char* name, int threads)
    {
        void* function = dlsym(RTLD_DEFAULT, name);
        return function != nullptr ? reinterpret_cast<Result (*)(int)>(function)(threads)
                                   : Result();
    }

    int m_openMp;
    int m_mkl = 0;
};

} // namespace

int availableThreads()
{
    return at::get_num_threads();
}

void runInLanes(size_t count, int lanes, const std::stop_token& stop,
                const std::function<std::function<void()>(size_t, const std::stop_token&)>& work)
{
    std::mutex mutex;
    std::condition_variable_any changed;
    std::map<size_t, std::function<void()>> finished;
    size_t started = 0;
    size_t delivered = 0;

    const auto lane = [&](const std::stop_token& own) {
        std::optional<ComputingAlone> alone;
        if (lanes > 1)
            alone.emplace();
        std::unique_lock lock(mutex);
        // Not far ahead, so that memory does not depend on the amount of data.
        while (changed.wait(lock, own, [&] { return started < delivered + 2 * size_t(lanes); })
               && started < count && !own.stop_requested()) {
            const size_t index = started++;
            lock.unlock();
            std::function<void()> result;
            try {
                result = work(index, own);
            } catch (...) {
                result = [exception = std::current_exception()] {
                    std::rethrow_exception(exception);
                };
            }
            lock.lock();
            finished[index] = std::move(result);
            changed.notify_all();
        }
    };
    // This thread too: its team would spin on the lanes' cores after every small operator.
    std::optional<ComputingAlone> alone;
    if (lanes > 1)
        alone.emplace();
    std::vector<std::jthread> threads;
    while (threads.size() < std::min<size_t>(lanes, count))
        threads.emplace_back(lane);

    try {
        for (size_t index = 0; index < count; ++index) {
            std::unique_lock lock(mutex);
            // Polled, as a signal handler may ask for the stop, and must not run a callback.
            while (!changed.wait_for(lock, std::chrono::milliseconds(20),
                                     [&] { return finished.contains(index); })) {
                if (stop.stop_requested())
                    throw Cancelled();
            }
            const std::function<void()> deliver = std::move(finished.extract(index).mapped());
            ++delivered;
            lock.unlock();
            changed.notify_all();
            deliver();
        }
    } catch (...) {
        std::ranges::for_each(threads, &std::jthread::request_stop);
        throw;
    }
}

} // namespace moduscope
