#pragma once

#include "model/inspect/dataflow/flow_scope.h"
#include "model/inspect/dataflow/site_shapes.h"

#include <optional>
#include <set>
#include <string>
#include <vector>

namespace moduscope {

/// The calls that one scope makes, and the tensors that pass between them. Members of a container
/// that is never called take its place, as merging them could make cycles that the model has not.
struct FlowGraph {
    enum class Family {
        Convolution,
        Linear,
        Attention,
        Embedding,
        Normalisation,
        Activation,
        Other
    };

    struct Node {
        enum class Kind { Call, Input, Output };

        Kind kind = Kind::Call;
        /// The module or wrapper that is called. For an input or output it is the one at the other
        /// end, which is the root for the model's own.
        std::string path;
        /// Which of that module's calls, and how many it has.
        size_t call = 0;
        size_t calls = 1;
        /// An edit has made it pass its input on.
        bool isBypassed = false;
        /// It lies in a branch that the sample did not take.
        bool isIdle = false;
        /// What it computes, if it has no graph of its own.
        Family family = Family::Other;
        /// The opened module that it lies in, as an index into `groups`.
        std::optional<size_t> group;
    };
    /// A call that is opened in place: the calls that it makes stand for it.
    struct Group {
        std::string path;
        std::optional<size_t> outer;
    };
    struct Edge {
        size_t from = 0;
        size_t to = 0;
        /// One for each tensor that differs: "[1, 8]", or "[1, 8] → [8]" through hidden reshapes.
        Strings shapes;
    };

    FlowScope scope;
    /// The calls come first, in execution order.
    std::vector<Node> nodes;
    std::vector<Edge> edges;
    /// Outer ones first.
    std::vector<Group> groups;
    /// The later calls that were left out, to keep the layout quick.
    size_t omitted = 0;
};

/// `shapes` may be empty, and then the edges have none. The network must have a program. `opened`
/// has the paths of the modules to open in place.
FlowGraph flowGraph(const Network& network, const FlowScope& scope, const SiteShapes& shapes,
                    bool showsReshapes, const std::set<std::string>& opened = {});

} // namespace moduscope
