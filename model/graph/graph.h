#pragma once

// Private to the engine: this header includes Torch.

#include "model/base/error.h"
#include "model/base/text.h"
#include "model/core/module.h"
#include "model/graph/observer.h"

#include <ATen/core/dispatch/Dispatcher.h>

#include <functional>

/// The graph that every forward pass runs as, and all that works on it.
namespace moduscope::ir {

/// An index into Graph::values.
using ValueId = int;
using Stack = std::vector<c10::IValue>;
/// Replaces the arguments with the results. Called from several threads at once.
using Kernel = std::function<void(Stack&)>;

/// Stands for a computation. Values with equal keys are equal, in whatever graph they are.
using Key = uint64_t;

Key combined(Key first, Key second);
Key keyOf(std::string_view text);
/// A tensor counts by its identity, so its address must stay taken for as long as the key is kept.
Key keyOf(const c10::IValue& constant);

struct Value {
    std::optional<c10::IValue> constant;
    /// A tensor or a container, which an operator could change.
    bool isMutable = true;
    /// The same for all values that may alias one that is changed in place. -1 for other values.
    int aliasGroup = -1;
    /// It is the same for every input.
    bool isFixed = false;
    Key key = 0;
};

struct Graph;

/// What a Control can use of the run that it is part of.
struct Run {
    const Observer& observer;
    /// Runs one of the node's subgraphs, and returns its outputs.
    std::function<Stack(size_t subgraph, Stack arguments, const Observer&)> call;
};

/// A Kernel that runs subgraphs or reports to the observer.
using Control = std::function<void(Stack&, const Run&)>;

struct Node {
    enum class Role {
        Compute,
        /// Gives one of the caller's tensors, which the run must leave as it is.
        Input,
        /// Gives nothing, and throws if the input is unsuitable.
        Check,
        /// Marks, whose inputs go to the observer: what `site` takes, and what it gives.
        Enter,
        Leave,
    };
    struct Autocast {
        /// If empty, the type stays that of the run.
        std::optional<at::ScalarType> dtype;
        bool isEnabled = false;
    };

    /// "aten::conv2d", without the overload.
    std::string op;
    /// What else tells it from nodes of that name with the same inputs.
    Key variant = 0;
    Kernel kernel;
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;
    /// The inputs that it changes, by position.
    std::vector<size_t> written;
    /// Its outputs may share memory with its inputs.
    bool mayAlias = false;
    /// The kernel works in place on its first input, which the run copies if anything else has it.
    bool overwritesFirst = false;
    /// Why a graph with this node cannot be optimised: "aten::rand draws random numbers".
    std::string obstacle;

    Role role = Role::Compute;
    /// The Listing has the site's call, arguments and source line.
    SiteId site = 0;
    /// Of the module that runs it.
    std::string path;
    /// If set, it runs instead of `kernel`.
    Control control;
    /// Each sees only the arguments that `control` gives it.
    std::vector<Graph> subgraphs;
    // The model's own `torch.autocast` and `torch.set_grad_enabled` around the node.
    std::optional<Autocast> autocast;
    std::optional<bool> enablesGradients;

    bool isMark() const { return role == Role::Enter || role == Role::Leave; }
};

/// A program cannot be made flat, or a graph cannot be optimised. what() says why.
class UnsupportedGraph : public Error {
public:
    using Error::Error;
};

/// A forward pass as a list of calls in order, the same for all file formats.
struct Graph {
    std::vector<Value> values;
    std::vector<Node> nodes;
    /// Its only input: a tuple of its arguments. A program's are the tensors of Listing::inputs,
    /// with None for one not given.
    ValueId input = addValue();
    std::vector<ValueId> outputs;
    /// For each output. Where it is empty, the tensors in a dict go by their keys.
    Strings outputNames;
    /// Values have their keys, and nodes that no output needs may be skipped.
    bool isOptimised = false;
    /// Set if constants are mapped from a file. It throws Error once that has changed.
    std::function<void()> checkWeights;

    ValueId addValue(bool isMutable = true);
    ValueId addConstant(c10::IValue constant);
    /// Appends a node with one result, and returns that.
    ValueId add(Node node);
    /// Appends a node that takes `input` apart into these values.
    void unpackInput(std::vector<ValueId> arguments);
    /// Null unless the value is a constant that nothing changes.
    const c10::IValue* constantOf(ValueId value) const;
};

/// `role` is Enter or Leave.
Node markOf(Node::Role role, SiteId site, std::vector<ValueId> values);

/// The nodes before `border`, and the others. The outputs of the first graph are the arguments of
/// the second, and may be copied one by one: the border moves back until no two are in one alias
/// group.
std::pair<Graph, Graph> splitAt(Graph graph, int border);

/// A call through the dispatcher, with the effects that the schema declares.
Node callOf(const c10::OperatorHandle& handle, std::vector<ValueId> inputs);
void takeEffects(const c10::FunctionSchema& schema, Node& node);

/// Who makes and who reads each value, by index into Graph::nodes.
struct Wiring {
    static constexpr int outside = -1;

    explicit Wiring(const Graph& graph);

    /// `outside` for a constant and the input.
    std::vector<int> maker;
    /// Once for each use, with `outside` for an output.
    std::vector<std::vector<int>> readers;
};

} // namespace moduscope::ir
