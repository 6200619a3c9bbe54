#pragma once

#include "model/base/progress.h"
#include "model/core/device.h"
#include "model/core/network.h"
#include "model/graph/graph.h"

#include <mutex>
#include <unordered_map>
#include <unordered_set>

namespace moduscope::ir {

using KeyedValues = std::unordered_map<Key, c10::IValue>;

/// What making a value took, for one batch.
struct Measure {
    int64_t bytes = 0;
    /// In multiplications, roughly.
    double work = 0;
};
using Measures = std::unordered_map<Key, Measure>;

/// Of the memory that its tensors hold on to.
int64_t bytesOf(const c10::IValue& value);

/// A network's optimised graph, ready to run on several threads at once. It computes only what its
/// outputs need, and what does not depend on the input only once.
class Routine {
public:
    /// One forward pass.
    struct Call {
        /// Gives what bindInputs() does. Not called if known values make it needless.
        std::function<std::vector<Tensor>()> inputs;
        /// Values that earlier passes over the same input have left. May be null.
        const KeyedValues* known = nullptr;
        /// If set, it is shown each value that is made, and may keep it.
        std::function<void(Key, const c10::IValue&)> onValue;
        /// If not null, it gets the measures of those.
        Measures* measures = nullptr;
        std::stop_token stop;
    };

    /// Takes from `earlier` the prepared weights that still apply. Throws UnsupportedGraph.
    Routine(const Network& network, const RunOptions& options, const KeyedValues& earlier);

    NamedTensors run(const Call& call) const;

    const Graph& graph() const { return m_graph; }
    /// All that is prepared so far, for the next routine.
    KeyedValues prepared() const;
    /// The kinds of node that it has, whatever their weights and places.
    std::unordered_set<Key> kinds() const;

private:
    std::vector<const Node*> neededNodes(const KeyedValues& known, std::vector<int>& uses) const;
    c10::IValue fixedValue(ValueId id) const;

    RunOptions m_options;
    Graph m_graph;
    std::vector<int> m_makers;
    mutable std::recursive_mutex m_mutex;
    mutable KeyedValues m_prepared;
};

} // namespace moduscope::ir
