#pragma once

// Private to the engine: this header includes Torch.

#include "model/base/error.h"
#include "model/base/text.h"
#include "model/core/module.h"

#include <ATen/core/dispatch/Dispatcher.h>

#include <functional>

/// The evaluation plan: a private copy of a program, rewritten for speed.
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
    /// Values that may share memory with one that is changed in place have a group. Others, -1.
    int group = -1;
    /// It is the same for every input.
    bool isFixed = false;
    Key key = 0;
};

struct Node {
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
    bool takesFirst = false;
    /// Why it may run in training, but not in an evaluation plan: "aten::rand draws random
    /// numbers".
    std::string obstacle;
};

/// The program has something that a plan cannot hold. what() says what.
class UnsupportedGraph : public Error {
public:
    using Error::Error;
};

/// A forward pass as a flat list of calls, the same for all file formats.
struct Graph {
    std::vector<Value> values;
    std::vector<Node> nodes;
    /// Its only input: a tuple of the tensors of Listing::inputs, with None for one not given.
    ValueId input = addValue();
    std::vector<ValueId> outputs;
    /// For each output. The names of tensors within it are appended.
    Strings outputNames;
    /// Nodes without results that throw if the input is unsuitable.
    std::vector<Node> checks;

    /// Like an Observer, for Program::lower(). Its functions may append nodes.
    struct Watcher {
        /// By SiteId. May be empty.
        std::vector<bool> taps;
        std::function<void(SiteId, const std::vector<ValueId>&)> onInput;
        std::function<void(SiteId, const std::vector<ValueId>&)> onOutput;

        bool wants(SiteId site) const { return site < std::ssize(taps) && taps[site]; }
    };
    Watcher watcher;

    ValueId addValue(bool isMutable = true);
    ValueId addConstant(c10::IValue constant);
    /// Appends a node with one result, and returns that.
    ValueId add(Node node);
    /// Null unless the value is a constant that nothing changes.
    const c10::IValue* constantOf(ValueId value) const;
};

/// A call through the dispatcher, with the effects that the schema declares.
Node callOf(const c10::OperatorHandle& handle, std::vector<ValueId> inputs);
void takeEffects(const c10::FunctionSchema& schema, Node& node);

/// Who makes and who reads each value, by index into Graph::nodes.
struct Wiring {
    static constexpr int outside = -1;

    explicit Wiring(const Graph& graph);

    /// `outside` for a constant and the input.
    std::vector<int> maker;
    /// Once for each use, with `outside` for an output or a check.
    std::vector<std::vector<int>> readers;
};

} // namespace moduscope::ir
