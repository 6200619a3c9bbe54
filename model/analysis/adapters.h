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
    /// Unknown for an adapter that another tool has made.
    std::optional<double> alpha;
};

/// Those of the `lora` step, and those of PEFT.
std::vector<Adapter> findAdapters(const Network& network);

/// What `lora_A` keeps of the step that made it.
std::vector<Setting> adapterSettings(double alpha);

/// Whether a matrix is stored as [inputs, outputs], as in transformers' Conv1D. Where the file
/// has no classes, the biases of the model's layers tell.
bool hasInputsFirst(const Network& network, const std::string& weight);

} // namespace moduscope
