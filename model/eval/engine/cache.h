#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

namespace moduscope {

namespace ir {
struct Memory;
}

/// Keeps inputs and activations from one evaluation for the next, which then runs only from the
/// last kept place before the first change. It follows one data set, device and precision at a
/// time, and starts afresh when the data's files change. Any thread may call it.
class EvaluationCache {
public:
    static constexpr int64_t defaultBudget = int64_t{2} << 30;

    explicit EvaluationCache(int64_t budget = defaultBudget);
    ~EvaluationCache();
    EvaluationCache(const EvaluationCache&) = delete;
    EvaluationCache& operator=(const EvaluationCache&) = delete;

    /// In bytes, on the device that runs the model. One prepared copy of the weights comes on top.
    int64_t budget() const { return m_budget; }
    /// Takes effect with the next evaluation.
    void setBudget(int64_t bytes) { m_budget = bytes; }
    /// What the last evaluation has left.
    int64_t bytes() const { return m_bytes; }

private:
    friend class Feed;

    std::atomic<int64_t> m_budget;
    std::atomic<int64_t> m_bytes = 0;
    /// Held for a whole evaluation.
    std::mutex m_mutex;
    std::unique_ptr<ir::Memory> m_memory;
};

} // namespace moduscope
