#pragma once

#include "model/core/device.h"
#include "model/graph/graph.h"
#include "model/graph/observer.h"

#include <list>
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

/// The arguments of a program's graph. `inputs` are what bindInputs() gives.
Stack argumentsFor(const std::vector<Tensor>& inputs, const Device& device);

/// Runs a graph, and frees each value after its last use. Several threads may run one at once.
///
/// Of an optimised graph it computes only what the outputs need, and what does not depend on the
/// input only once. Of any other it runs every node, and a failure is a ForwardError.
class Executor {
public:
    /// One forward pass. All but the first two members are for optimised graphs.
    struct Call {
        /// Not called if known values make it needless.
        std::function<Stack()> arguments;
        Observer observer;
        /// Values that earlier passes over the same input have left. May be null.
        const KeyedValues* known = nullptr;
        /// If set, it is shown each value that is made, and may keep it.
        std::function<void(Key, const c10::IValue&)> onValue;
        /// If not null, it gets the measures of those.
        Measures* measures = nullptr;
    };

    /// Takes from `earlier` the prepared weights that still apply.
    Executor(Graph graph, RunOptions options, const KeyedValues& earlier = {});

    /// The graph's outputs as they are.
    Stack compute(const Call& call) const;
    /// The tensors in them, named where they sit in a dict.
    NamedTensors run(const Call& call) const;
    NamedTensors run(const std::vector<Tensor>& inputs, const Observer& observer) const;

    const Graph& graph() const { return m_graph; }
    /// Whether a pass that starts from these values reads its arguments.
    bool needsArguments(const KeyedValues& known) const;
    /// All that is prepared so far, for the next executor.
    KeyedValues prepared() const;
    /// The kinds of node that it has, whatever their weights and places.
    std::unordered_set<Key> kinds() const;

private:
    /// The nodes that one pass runs, in order.
    struct Agenda {
        std::vector<const Node*> nodes;
        /// By value, how often they and the outputs read it.
        std::vector<int> uses;
    };

    Agenda agendaFor(const KeyedValues& known) const;
    /// compute(), within the thread state that the outermost graph has set up.
    Stack evaluate(const Call& call) const;
    void execute(const Node& node, Stack& stack, const Observer& observer) const;
    /// Like execute(), but says where a failure happened.
    void executeOrExplain(const Node& node, Stack& stack, const Observer& observer) const;
    c10::IValue fixedValue(ValueId id) const;

    RunOptions m_options;
    Graph m_graph;
    std::vector<int> m_makers;
    /// For a pass that starts from nothing.
    Agenda m_fullAgenda;
    std::unordered_map<const Node*, std::list<Executor>> m_subgraphs;
    mutable std::recursive_mutex m_mutex;
    mutable KeyedValues m_prepared;
};

} // namespace moduscope::ir
