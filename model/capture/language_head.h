#pragma once

// Private to the engine: this header includes Torch.

#include "model/core/network.h"
#include "model/runtime/executor.h"

namespace moduscope {

/// A language model in two parts: its blocks, and the final normalisation and head that turn a
/// block's output into scores. The head can then take a few positions at a time, or the output of
/// an earlier block.
///
/// A model that cannot be divided so is all body, and its head changes nothing. Threads may share
/// one.
class LanguageHead {
public:
    enum class Outputs { LastBlock, EveryBlock };

    /// It takes from `earlier`, which may be null, the prepared weights that still apply.
    LanguageHead(const Network& network, RunOptions run, bool optimises, Outputs outputs,
                 const LanguageHead* earlier = nullptr);

    /// Gives [samples, positions, features] for each of blocks().
    const Network& body() const { return m_body; }
    /// Their paths, in the order in which they run. Empty if the model is not divided.
    const Strings& blocks() const { return m_blocks; }
    /// Of the body's outputs, the one that the model's own scores come from.
    const at::Tensor& lastOf(const NamedTensors& outputs) const;

    /// Takes features as [positions, features], and gives `use` the float32 logits of some of them
    /// at a time, with the index of the first.
    void forLogits(const at::Tensor& features, const std::stop_token& stop,
                   const std::function<void(const at::Tensor& logits, int64_t first)>& use) const;

private:
    const ir::Executor& executorOn(const at::Device& device) const;

    Network m_body;
    std::optional<Network> m_head;
    Strings m_blocks;
    RunOptions m_run;
    bool m_optimises;
    int64_t m_positionsAtOnce;
    size_t m_lastOutput = 0;
    mutable std::mutex m_mutex;
    /// By device, since a run may fall back to the CPU halfway.
    mutable std::map<std::string, ir::Executor> m_executors;
};

} // namespace moduscope
