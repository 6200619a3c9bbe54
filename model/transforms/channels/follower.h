#pragma once

// Private to the engine: this header includes Torch.

#include "model/graph/graph.h"
#include "model/transforms/channels/coupling.h"

#include <unordered_map>

namespace moduscope {

/// Is shown each operator of a pass, and notes in a Coupling what its ChannelRule says. What no
/// rule covers is pinned, so a gap in the rules leaves channels in place and never breaks a model.
class ChannelFollower {
public:
    ChannelFollower(const Network& network, const ir::Graph& graph, Coupling& coupling);

    void follow(const ir::Node& node, const ir::Stack& arguments, const ir::Stack& results);
    void pinAll(const at::Tensor& tensor, const std::string& reason);

private:
    /// For each axis of a tensor.
    using Axes = std::vector<Channels>;
    using Role = Coupling::TensorAxis::Role;

    struct Known {
        /// Keeps another tensor from getting its address.
        c10::weak_intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl> tensor;
        Axes axes;
        /// It is computed from weights alone.
        bool isWeight = false;
    };

    // The operator at hand.
    const at::Tensor& tensorAt(size_t place) const { return m_arguments->at(place).toTensor(); }
    /// The axis of the first tensor that a number among the arguments names.
    size_t axisAt(size_t place) const;
    std::string place() const;

    Axes axesOf(const at::Tensor& tensor);
    bool isWeight(const at::Tensor& tensor) const;
    void pin(const Channels& channels, std::string_view verb = "is mixed by");
    /// Joins two axes of one size, place by place.
    Channels meet(const Channels& first, const Channels& second);
    /// Each tensor gives its axes but the last `skipped`, and they line up with those of `shape`.
    Axes broadcast(const std::vector<at::Tensor>& tensors, at::IntArrayRef shape,
                   size_t skipped = 0);
    /// Makes one unit of each stretch of that length.
    void joinStretches(const Channels& channels, int64_t length);
    void mark(const Channels& channels, Role role);
    void bake(Rewrite::Size size, const Channels& channels, int64_t divisor = 1,
              bool isInferred = false);

    /// The axes of each result. Nothing where the rule does not cover the call.
    std::optional<std::vector<Axes>> applyRule();

    // layer_rules.cpp
    Axes convolve();
    Axes linear();
    Axes multiply();
    Axes perChannel();
    Axes groupNorm();
    Axes layerNorm();
    Axes attend();
    std::optional<Axes> lookUp();

    // shape_rules.cpp
    Axes permute();
    Axes reshape();
    Channels spread(const Channels& channels, int64_t inner, at::IntArrayRef sizes, size_t& axis);
    bool isTakenApart() const;
    void bakeShape(const Axes& axes);
    Axes expand();
    Axes spatial();
    Axes pad();
    std::optional<Axes> along(size_t argument);
    Axes concatenate();
    Axes stack();
    Axes slice();
    std::vector<Axes> split();

    const Listing& m_listing;
    const ir::Graph& m_graph;
    const ir::Wiring m_wiring;
    Coupling& m_coupling;
    std::unordered_map<const c10::TensorImpl*, TensorId> m_weights;
    std::unordered_map<const c10::TensorImpl*, Known> m_known;

    const ir::Node* m_node = nullptr;
    const ir::Stack* m_arguments = nullptr;
    /// The tensors among the arguments and among the results, those in lists too.
    std::vector<at::Tensor> m_inputs;
    std::vector<at::Tensor> m_results;
};

} // namespace moduscope
