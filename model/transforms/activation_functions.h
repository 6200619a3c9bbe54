#pragma once

#include "model/base/text.h"
#include "model/graph/graph_edit.h"

namespace moduscope {

/// A function that the `activation` step can put in.
struct ActivationFunction {
    /// What a wrapper shows as its operator.
    std::string op;
    /// What a module shows as its class.
    std::string qualifiedType;
    /// Appends the calls that compute the function of a value.
    void (*emit)(Snippet& snippet, const Snippet::Value& x) = nullptr;

    /// With `inPlace` the result is also written to the input, which later code may rely on.
    Snippet snippet(bool inPlace) const;
};

/// The names that the step accepts.
const Strings& activationNames();

/// `name` is one of activationNames().
const ActivationFunction& activationNamed(const std::string& name, bool openaiGelu, bool onnxSafe);

/// Whether an operator is an activation function, one of those put in included.
bool isActivationOperator(std::string_view op);

} // namespace moduscope
