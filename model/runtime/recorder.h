#pragma once

// Private to the engine: this header includes Torch.

#include "model/runtime/meter.h"
#include "model/runtime/runner.h"

#include <chrono>
#include <unordered_map>

namespace moduscope {

/// Watches one run, and makes a PassResult of what the taps ask for.
class Recorder {
public:
    /// `budget` is this run's part of Taps::budget.
    Recorder(const Listing& listing, const Taps& taps, int64_t budget,
             const std::vector<Tensor>& inputs, const Device& device);

    ~Recorder();
    Recorder(const Recorder&) = delete;
    Recorder& operator=(const Recorder&) = delete;

    /// Valid for as long as the recorder.
    Observer observer(const Progress& progress);
    /// Ends the forward pass. Gradients arrive in the records afterwards.
    void setOutputs(NamedTensors outputs);
    PassResult& pass() { return m_pass; }

private:
    using Clock = std::chrono::steady_clock;

    /// What is known of a site between its start and its end.
    struct Entry {
        std::vector<Tensor> inputs;
        bool isOverBudget = false;
        double startedAt = 0;
    };

    void enter(SiteId site, const std::vector<Tensor>& tensors);
    void leave(SiteId site, const std::vector<Tensor>& tensors);
    void watchGradients(const std::vector<Tensor>& tensors);
    /// Copies on the CPU; none if they do not fit the budget, which sets `isOverBudget`.
    std::vector<Tensor> keep(const std::vector<Tensor>& tensors, bool& isOverBudget);
    bool reserve(int64_t bytes);
    /// Brings m_seconds up to date. It does not count until m_resumedAt is set again.
    void stopClock();

    const Taps& m_taps;
    int64_t m_budget;
    at::Device m_device;
    PassResult m_pass;
    std::optional<Meter> m_meter;
    std::unordered_map<SiteId, Entry> m_entries;
    /// Parameters outlive the run, and must not keep its hooks.
    std::vector<std::pair<Tensor, unsigned>> m_leafHooks;
    double m_seconds = 0;
    Clock::time_point m_resumedAt = Clock::now();

    /// A module's output is also its last child's, and the next module's input.
    struct {
        c10::weak_intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl> source{
            c10::intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl>()};
        int64_t version = 0;
        Tensor copy;
    } m_last;
};

} // namespace moduscope
