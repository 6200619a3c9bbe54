#pragma once

#include "model/graph/graph.h"

namespace moduscope::ir {

/// An activation that a layer can apply before it stores its result.
struct Epilogue {
    /// As oneDNN's operators in LibTorch name it: "none", "relu", "hardtanh".
    std::string name = "none";
    std::vector<at::Scalar> scalars;
    std::optional<std::string> algorithm;
    /// The node that it stands for, with the constants after its first argument.
    Kernel kernel;
    Stack arguments;
    /// The same in place, where there is such an operator.
    std::optional<c10::OperatorHandle> inPlace;

    /// Nothing for a node that is no such activation.
    static std::optional<Epilogue> of(const Graph& graph, const Node& node);

    Key key() const;
    /// `scalars`, as those operators take them.
    c10::List<std::optional<at::Scalar>> scalarList() const;
    /// May overwrite `values`.
    at::Tensor apply(at::Tensor values) const;
};

/// Whether nothing else can see it, so that it may be overwritten.
bool isOwned(const at::Tensor& tensor);

} // namespace moduscope::ir
