#pragma once

#include "model/capture/capture.h"

#include <optional>

namespace moduscope {

/// Grad-CAM at the last call of a node that gives [samples, channels, height, width]. The result
/// is [samples, height, width], each sample scaled so that its maximum is 1, unless it is all 0.
/// A `classId` of -1 is each sample's top class.
Tensor gradCam(const Network& network, const NamedTensors& inputs, const std::string& path,
               int64_t classId = -1, const RunOptions& run = {}, const Progress& progress = {});

/// Where Grad-CAM is usually taken: of the modules that have a convolution and give feature maps,
/// the outermost of those that end last. `pass` must have all shapes.
std::optional<std::string> lastConvolutionalBlock(const Network& network, const Capture& pass);

/// Whether the node is, or runs just one, attention operator that keeps its weights to itself.
bool hasFusedAttention(const Network& network, const std::string& path);

/// That operator's weights in its first call, [samples, heads, queries, keys], computed again from
/// its arguments. Throws Error unless they give its output.
Tensor attentionWeights(const Network& network, const NamedTensors& inputs, const std::string& path,
                        const RunOptions& run = {}, const Progress& progress = {});

} // namespace moduscope
