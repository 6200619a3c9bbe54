#pragma once

// The vocabulary of torch/_export/serde/schema.py, in which a .pt2 describes its graph.

#include "model/base/json.h"

#include <c10/core/Layout.h>
#include <c10/core/MemoryFormat.h>
#include <c10/core/ScalarType.h>

namespace moduscope::pt2 {

using Json = nlohmann::json;

/// Keys that the reader adds to nodes, and the writer takes away: the node's own site, and the
/// innermost module call around it.
inline constexpr const char* siteKey = "moduscope_site";
inline constexpr const char* callKey = "moduscope_call";
/// Where several nodes stand in for one operator, the last has its site, and the others this.
inline constexpr const char* partKey = "moduscope_part";

/// A union is an object with one key, such as {"as_int": 3}.
struct Tagged {
    const std::string& tag;
    const Json& value;
};
Tagged untag(const Json& object);

/// The list under `key`. Throws Error if it is something else.
const Json& listAt(const Json& object, const char* key);

c10::ScalarType scalarTypeOf(const Json& code);
int codeOf(c10::ScalarType type);
c10::MemoryFormat memoryFormatOf(const Json& code);
c10::Layout layoutOf(const Json& code);
/// Infinities and NaN are written as strings.
double floatOf(const Json& value);

/// The value that a size or a symbolic number had while the model was exported.
int64_t recordedSize(const Json& size);

/// The name of the graph value that an argument, or a member of a list argument, refers to.
/// Null for a constant.
const std::string* valueName(const Json& argument);
/// The names of the tensors in one argument.
Strings tensorNames(const Json& argument);
Strings inputTensors(const Json& node);
Strings outputTensors(const Json& node);

/// "torch.ops.aten.relu_.default" has the space "aten", the name "relu_" and no overload.
/// Python functions, such as "_operator.mul", have no space.
struct Target {
    std::string space;
    std::string name;
    std::string overload;

    explicit Target(const Json& node);
    bool isHigherOrder() const { return space == "higher_order"; }
    /// A higher-order operator that just runs its subgraph once, in some context.
    bool isTransparent() const;
};

/// Calls `visit` with each subgraph among a node's arguments.
template <typename Node, typename Visit> void forEachSubgraph(Node& node, const Visit& visit)
{
    for (auto& input : node.at("inputs")) {
        if (auto& argument = input.at("arg"); argument.contains("as_graph"))
            visit(argument.at("as_graph").at("graph"));
    }
}

/// One entry of a node's `nn_module_stack`.
struct Frame {
    /// Differs between two calls of one module.
    std::string key;
    std::string path;
    std::string qualifiedType;
};

/// Outermost first, the root included. Empty where the exporter recorded none.
std::vector<Frame> moduleStack(const Json& node);
void setModuleStack(Json& node, const std::vector<Frame>& frames);

/// For each leaf of a serialised pytree, the dict keys that lead to it, joined by dots.
Strings leafNames(const std::string& treeSpec);

} // namespace moduscope::pt2
