#pragma once

#include "model/eval/evaluate.h"
#include <unordered_set>

namespace moduscope {

/// Takes the samples of an evaluation through the network: reads them, or finds them in the
/// cache, and runs them, on as many threads as suit.
class Feed {
public:
    /// Gets each batch, without its inputs. One of only unreadable samples has no outputs.
    using Consumer = std::function<void(const Batch& batch, const NamedTensors& outputs)>;

    /// Makes less of a batch's outputs, on the thread that has computed them.
    using Digest = std::function<NamedTensors(const Batch& batch, const NamedTensors& outputs,
                                              const std::stop_token& stop)>;

    struct Outcome {
        bool wasOptimised = false;
        bool usedCache = false;
        Strings notes;
        Strings warnings;
        /// The device has failed, and the CPU has taken over.
        bool hasFallenBack = false;
    };

    /// Calls `consume` on this thread. Fills in `outcome` even if it throws.
    static void run(const Network& network, const Dataset& data, const EvaluationOptions& options,
                    const std::stop_token& stop, const Consumer& consume, Outcome& outcome,
                    const Digest& digest = {});

private:
    /// A GPU adds the samples that have been consumed to `done`.
    static void runOnDevice(const Network& network, const Dataset& data,
                            const EvaluationOptions& options, const std::stop_token& stop,
                            const Consumer& consume, const Digest& digest, Outcome& outcome,
                            std::unordered_set<int64_t>& done);
};

} // namespace moduscope
