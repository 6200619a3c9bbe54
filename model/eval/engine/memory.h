#pragma once

#include "model/data/dataset.h"
#include "model/runtime/executor.h"

#include <atomic>
#include <map>
#include <mutex>

namespace moduscope::ir {

/// What is kept of one batch.
struct KeptBatch {
    /// Without its inputs.
    Batch batch;
    /// For each piece that the batch runs in.
    std::vector<KeyedValues> pieces;
};

/// The content of an EvaluationCache. Values are found by their keys, which say how they were
/// computed and from which tensors, so an edit needs no notice: its values have other keys.
struct Memory {
    /// Everything else that values depend on. Another setting starts from nothing.
    struct Setting {
        std::weak_ptr<const Dataset> data;
        RunOptions run;
        std::vector<std::vector<int64_t>> chunks;
        /// See Dataset::stamp().
        uint64_t stamp = 0;
    };

    Setting setting;
    /// By chunk. Empty for one that has not been read.
    std::vector<std::vector<KeptBatch>> chunks;
    KeyedValues prepared;
    Measures measures;
    /// The kinds of node in graphs that have passed their check, and the rows that they ran at.
    std::unordered_set<Key> checkedKinds;
    std::optional<int64_t> checkedRows;
    /// They keep the addresses in keys from being used again, but not the values alive.
    std::map<const void*, c10::weak_intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl>>
        tensors;
    std::atomic<int64_t> bytes = 0;
    /// For the lanes that read `chunks`, against evict().
    std::mutex mutex;

    void holdTensorsOf(const Graph& graph);
    /// Whether that much still fits, and has been counted.
    bool reserve(int64_t more, int64_t budget);
    /// Drops values until the `wanted` ones of `pieces` passes will fit: first those that the
    /// graph does not have, the largest first.
    void makeRoom(const Graph& graph, const std::unordered_set<Key>& wanted, int64_t pieces,
                  int64_t budget);
    /// Drops all values, and returns whether there were any. No pass may be under way.
    bool evict();
    /// Sets `bytes` from what is there.
    void recount();
};

} // namespace moduscope::ir
