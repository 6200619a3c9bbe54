#pragma once

#include "model/core/module.h"
#include "model/core/tensor.h"

#include <variant>

namespace moduscope {

/// A few ATen operators that compute a tensor from another of the same shape and type.
/// Transforms write these; each program kind turns them into its own nodes.
struct Snippet {
    /// The result of an earlier call, by position.
    struct Result {
        size_t call = 0;
    };
    struct Input {
        /// Which tensor, where the replaced site has several. An operator's are in the order of
        /// its arguments; a module's are in that order or in the order of use.
        size_t index = 0;
    };
    /// A tensor of the network, by name.
    struct Weight {
        std::string name;
    };
    /// A string is passed by keyword, the others by position.
    using Value = std::variant<Input, Result, double, int64_t, std::string, Weight, Shape>;

    struct Argument {
        std::string name;
        Value value;
    };
    struct Call {
        std::string op;
        std::string overload;
        std::vector<Argument> arguments;
    };

    /// The last one gives the snippet's result.
    std::vector<Call> calls;

    Result add(std::string op, std::string overload, std::vector<Argument> arguments)
    {
        calls.push_back({std::move(op), std::move(overload), std::move(arguments)});
        return {calls.size() - 1};
    }
};

/// Puts a snippet in the place of an operator or of a whole module call, fed by the same input.
struct GraphEdit {
    SiteId site = 0;
    Snippet snippet;
    /// For a module call: the class that the module has from now on.
    std::string qualifiedType;
};

} // namespace moduscope
