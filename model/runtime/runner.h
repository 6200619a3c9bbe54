#pragma once

#include "model/core/network.h"
#include "model/graph/program.h"
#include "model/runtime/id_guard.h"
#include "model/runtime/run_record.h"

#include <set>

namespace moduscope {

namespace ir {
class Executor;
}

/// What to record during a run.
struct Taps {
    /// The sites whose outputs are copied.
    std::set<SiteId> kept;
    /// Record the output shapes of all the others too.
    bool allShapes = false;
    /// With `allShapes`, record the Cost of every site as well.
    bool costs = false;
    /// The sites whose inputs are copied.
    std::set<SiteId> keptInputs;
    /// Those whose outputs' gradients are, given an `objective`.
    std::set<SiteId> keptGradients;
    /// Those that get statistics and gradient norms, for which nothing is kept.
    std::set<SiteId> measured;
    /// Time every site that is recorded.
    bool times = false;
    /// The number to run backwards from, given the outputs and how many of their rows are real.
    /// Gradients add up in the network's tensors that require them.
    std::function<Tensor(const NamedTensors& outputs, int64_t rows)> objective;
    /// How many bytes may be kept in one run.
    int64_t budget = INT64_MAX;
    /// An operator that fails ends the pass instead of throwing.
    bool keepsPartial = false;
};

/// Runs a network on batches of any size. Not for use from two threads at once.
///
/// A program recorded at one batch size is run at that size, with the last piece padded, unless
/// a check shows that it gives the same outputs at the size asked for.
class Runner {
public:
    /// Moves the weights to the device. Throws Error when the network cannot run.
    Runner(const Network& network, const RunOptions& options, Taps taps = {});

    PassResult run(const NamedTensors& inputs, const Progress& progress = {});

    /// The CPU, once it has fallen back to that.
    const Device& device() const { return m_options.device; }
    /// Whether a run has shown that the program works only at the size that it was recorded at.
    bool needsRecordedSize() const { return m_needsRecordedSize; }
    /// What the runs so far had to assume or change.
    const Strings& warnings() const { return m_warnings; }

private:
    using Inputs = std::vector<Tensor>;

    void prepare(const Device& device);
    PassResult runAtAnySize(const Inputs& bound, const Progress& progress);
    /// `realRows` of the samples count, and it is one of `pieces` that share the budget.
    PassResult runOnce(const Inputs& inputs, const Progress& progress, int64_t realRows = INT64_MAX,
                       int64_t pieces = 1);
    /// Runs the first `rows` samples, `size` at a time.
    PassResult runInPieces(const Inputs& inputs, int64_t rows, int64_t size,
                           const Progress& progress);
    /// The pass at the batch's own size, if it agrees with one at the recorded size.
    std::optional<PassResult> runIfSizeWorks(const Inputs& inputs, int64_t rows, int64_t recorded,
                                             const Progress& progress);
    /// The inputs that have one row for each sample.
    std::vector<size_t> batchedInputs(const Inputs& inputs) const;

    Network m_network;
    RunOptions m_options;
    Taps m_taps;
    std::optional<IdGuard> m_ids;
    std::shared_ptr<const ir::Executor> m_executor;
    /// Where `m_executor` is partly in train mode, the same in eval mode, for checking sizes.
    std::shared_ptr<const ir::Executor> m_inEvalMode;
    std::set<int64_t> m_provenSizes;
    bool m_needsRecordedSize = false;
    bool m_isCheckingSize = false;
    Strings m_warnings;
};

/// The outputs on the CPU in eval mode. A model that draws random numbers always draws the same.
NamedTensors seededOutputs(const Network& network, const NamedTensors& inputs,
                           const Progress& progress);

/// How many samples of this many elements to run at once, for speed.
int64_t defaultBatchSize(int64_t sampleElements, bool tokens, const Device& device);

} // namespace moduscope
