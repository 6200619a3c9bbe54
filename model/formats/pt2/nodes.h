#pragma once

// Making and changing the nodes of a graph.

#include "model/formats/pt2/schema.h"
#include "model/graph/listing.h"

#include <ATen/core/Tensor.h>

#include <map>

namespace moduscope::pt2 {

using Renames = std::map<std::string, std::string>;

/// Whether a node gives tensors, rather than sizes or nothing.
bool computes(const Json& node);
/// By value, the position of the last node that computes from it. Outputs are read after all.
std::map<std::string, size_t> lastReads(const Json& graph);
/// Takes away what the reader has added to a node and to those of its subgraphs.
void removeMarks(Json& node);

Json tensorArgument(const std::string& name);
/// One entry of a node's `inputs`.
Json namedInput(const std::string& name, Json argument, bool byKeyword = false);
/// Null if the node does not pass the argument.
Json* findArgument(Json& node, std::string_view name);
/// Passes the argument, whether or not the node did before.
void setArgument(Json& node, const std::string& name, Json argument);

/// The entry of `tensor_values` for a tensor on the CPU.
Json metaOf(const at::Tensor& tensor);
Shape recordedShapeOf(const Json& meta);

/// Replaces the names of tensors in any part of a graph, but not in its subgraphs.
void renameTensors(Json& part, const Renames& renames);

/// A name that the graph does not have yet, entered in `tensor_values` with `meta`.
std::string addValue(Json& graph, const std::string& hint, Json meta);

/// A call of an ATen operator in the same module call as `model`, with no site of its own.
Json nodeLike(const Json& model, const std::string& op, const std::string& overload, Json inputs,
              const std::string& result);

/// Moves a node out of the calls within `call`, so that it belongs to that one. A class is given
/// to a module that is replaced.
void attributeTo(Json& node, SiteId call, const Listing& listing, const std::string& newClass = {});

/// By the name of each parameter and buffer, the graph input that holds it.
Renames weightValues(const Json& graphModule);

/// For a node whose subgraph runs once, the subgraph's name for each tensor that it is passed.
/// One tensor may have several.
std::multimap<std::string, std::string> passedTensors(const Json& node);

} // namespace moduscope::pt2
