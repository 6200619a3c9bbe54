#pragma once

// Private to the engine: this header includes Torch.

#include "model/data/dataset.h"
#include "model/eval/engine/memory.h"
#include "model/runtime/repeater.h"
#include "model/runtime/runner.h"

namespace moduscope {

/// Gives a network's outputs for batches: by its optimised graph once that has agreed with the
/// exact graph, and otherwise by the exact graph. Threads may share it after begin().
class Forward {
public:
    /// One batch.
    struct Request {
        /// Gives what readStaged() does, which kept values may make needless.
        std::function<const NamedTensors&()> inputs;
        int64_t rows = 0;
        /// For each piece of the batch, what is kept and gets added to. May be null.
        std::vector<ir::KeyedValues>* kept = nullptr;
        std::stop_token stop;
    };

    /// Without `optimises`, it is the exact graph alone. `data` is null for inputs that come
    /// from none, and so are not staged.
    Forward(const Network& network, const Dataset* data, const RunOptions& options,
            ir::Memory& memory, bool optimises);

    /// Work for the other lanes while the optimised graph is checked.
    struct Meanwhile {
        int lanes = 1;
        /// Called for each lane but the first, and may call run().
        std::function<void(size_t lane, const std::stop_token& stop)> work;
        /// Called if what `work` has computed cannot be trusted.
        std::function<void()> discard;
    };

    /// Checks the optimised graph on the first batch, unless `memory` vouches for it. With a
    /// `budget`, it picks what to keep of `batches` such batches. Returns the outputs if the batch
    /// is done with.
    std::optional<NamedTensors> begin(const Request& first, const Meanwhile& meanwhile,
                                      int64_t batches, int64_t budget);
    NamedTensors run(const Request& request);
    /// Whether run() is likely to read the inputs of a batch that has these values.
    bool needsInputs(const std::vector<ir::KeyedValues>& kept) const;
    /// Hands the prepared weights to the memory.
    void end();

    bool isOptimised() const { return m_optimised.has_value(); }
    /// Whether a batch has started from kept values.
    bool hasReused() const { return m_hasReused; }
    Strings notes() const;
    Strings warnings() const;

private:
    using RunPiece =
        std::function<NamedTensors(const std::function<NamedTensors()>& inputs, size_t piece)>;

    NamedTensors inPieces(const Request& request, int64_t size, bool pads,
                          const RunPiece& runPiece) const;
    NamedTensors runExact(const Request& request);
    NamedTensors runOptimised(const Request& request, ir::Measures* measures = nullptr);
    /// Makes room, and takes the exact graph where the optimised one fails.
    NamedTensors runAnyway(const Request& request, bool optimises);
    std::optional<NamedTensors> check(const Request& first, const Meanwhile& meanwhile);
    /// After a failure on that many rows. If memory has run out, it frees what is only kept for
    /// speed, or else halves the batch. Returns whether to try again.
    bool makeRoom(const std::exception& failure, int64_t rows);
    void dropOptimised(const std::string& reason);
    void warn(const Strings& warnings);

    const Network& m_network;
    const Dataset* m_data;
    RunOptions m_options;
    IdGuard m_ids;
    ir::Memory& m_memory;
    std::optional<ir::Executor> m_optimised;
    /// Only for a long run on a GPU.
    std::optional<ir::Repeater> m_repeater;
    /// The only batch size that the optimised graph is known to suit, or 0 for any within the
    /// file's limits.
    int64_t m_onlyRows = 0;
    std::atomic<int64_t> m_mostRows = INT64_MAX;
    std::unordered_set<ir::Key> m_wanted;
    int64_t m_budget = 0;
    bool m_hasReleasedWeights = false;
    std::atomic<bool> m_hasReused = false;
    Strings m_notes;

    mutable std::mutex m_mutex;
    /// Those that no thread is using.
    std::vector<std::unique_ptr<Runner>> m_runners;
    Strings m_warnings;
};

} // namespace moduscope
