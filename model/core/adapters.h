#pragma once

#include "model/core/network.h"

#include <optional>

namespace moduscope {

/// The class of the modules `lora_A` and `lora_B`, which hold a weight and are never called.
inline constexpr std::string_view adapterType = "moduscope.LoRA";

/// A low-rank adapter: its layer computes with `base + alpha / rank * up @ down`.
struct Adapter {
    /// The path of the module that has `lora_A` and `lora_B`.
    std::string layer;
    // The names of tensors.
    std::string base;
    std::string down;
    std::string up;
    int64_t rank = 0;
    /// Known for one that the `lora` step has made. See alphaOf() for the others.
    std::optional<double> alpha;
    /// DoRA's length of each output's weights. Mostly empty.
    std::string magnitude;
    /// It is PEFT's for an embedding, whose product is transposed.
    bool isOfEmbedding = false;
};

/// Those of the `lora` step, and those of PEFT.
std::vector<Adapter> findAdapters(const Network& network);

/// The alpha that the `lora` step has recorded for a layer, which need have no base weight.
std::optional<double> ownAlphaOf(const Network& network, const std::string& layer);
/// That, or else the one in the file's AdapterConfig.
std::optional<double> alphaOf(const Network& network, const Adapter& adapter);

/// The base weight with the adapter added, in its own dtype.
Tensor mergedWeight(const Network& network, const Adapter& adapter, double alpha);

/// What `lora_A` keeps of the step that made it.
std::vector<Setting> adapterSettings(double alpha);

/// Whether a matrix is stored as [inputs, outputs], as in transformers' Conv1D. Where the file
/// has no classes, the biases of the model's layers tell.
bool hasInputsFirst(const Network& network, const std::string& weight);

} // namespace moduscope
