#pragma once

#include "model/graph/graph.h"
#include "model/graph/program.h"

#include <set>

namespace moduscope::pt2 {

/// A node of the graph that gives tensors, and where the file says that it runs.
struct Operation {
    /// An index into Graph::nodes.
    size_t node = 0;
    SiteId call = 0;
    /// Of the nodes that replace an operator, only the last has its site.
    std::optional<SiteId> site;
    /// The tensors among its arguments, those in lists too.
    std::vector<ir::ValueId> reads;
    /// The result is the first argument itself, changed in place or not at all.
    bool returnsFirstArgument = false;
};

/// Marks where the tapped sites start and end. The whole graph runs within the call `enclosing`.
///
/// A file does not record what a module took and returned. It is taken to take what it reads from
/// outside apart from `weights`, in the order of first use, and to return what it computes and
/// something after it reads.
void insertMarks(ir::Graph& graph, const std::vector<Operation>& operations, SiteId enclosing,
                 const std::set<ir::ValueId>& weights, const Listing& listing,
                 const GraphRequest& request);

} // namespace moduscope::pt2
