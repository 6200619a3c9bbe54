#pragma once

#include "model/core/network.h"

namespace moduscope::weights {

/// One thing in a file of weights. Each format is read into a tree of these, from which the
/// network is then picked.
struct Item {
    enum class Kind { Plain, Tensor, Group, Module };

    Kind kind = Kind::Group;
    /// Its key, attribute name or index. A state dict's keys contain dots.
    std::string name;
    /// A plain value as Python would print it, or the class of a module or object.
    std::string text;
    std::vector<Item> children;
    /// Here and below.
    int64_t tensorCount = 0;

    /// It is not from the file, or it is what an export writes anyway.
    bool isIncidental = false;

    TensorEntry tensor;
    /// The file says whether the tensor is a parameter or a buffer.
    bool kindIsKnown = false;
    /// Of a module.
    std::vector<Setting> settings;
    /// Of a group: it is what `state_dict()` returns, with these in its `_metadata`.
    std::vector<std::pair<std::string, int64_t>> versions;
    /// Of a group that Moduscope exported: its annotations, as JSON.
    std::string annotations;

    static Item plain(std::string name, std::string text)
    {
        return {Kind::Plain, std::move(name), std::move(text)};
    }

    /// A tensor of which the file says nothing but its values.
    static Item bare(std::string name, Tensor value)
    {
        const bool couldTrain = value.isDifferentiable();
        return {
            .kind = Kind::Tensor,
            .name = std::move(name),
            .tensorCount = 1,
            .tensor = {.value = std::move(value), .requiresGrad = couldTrain, .isRecorded = false}};
    }

    /// For a tensor whose kind the file says. Its flag then counts even where it is off.
    void markAs(TensorKind known)
    {
        tensor.kind = known;
        tensor.requiresGrad = tensor.isParameter() && tensor.isRecorded && tensor.requiresGrad;
        kindIsKnown = tensor.isRecorded = true;
    }

    void add(Item child)
    {
        tensorCount += child.tensorCount;
        children.push_back(std::move(child));
    }
};

} // namespace moduscope::weights
