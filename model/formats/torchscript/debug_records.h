#pragma once

#include <torch/csrc/jit/serialization/source_range_serialization.h>

namespace moduscope::torchscript {

/// Reads a `.debug_pkl`, which says what Python each part of a file of code was made from. LibTorch
/// does not export its own reader. Records that are damaged count as none.
std::shared_ptr<torch::jit::SourceRangeUnpickler> readDebugRecords(std::string_view bytes);

} // namespace moduscope::torchscript
