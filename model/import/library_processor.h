#pragma once

#include "model/image/preprocessing.h"

namespace moduscope {

/// What fitted() gives. If the steps name a processor, that sizes the image instead, in a Python
/// process that stays for the next one. Any thread may call it.
Image fittedForModel(Image rgb, const Preprocessing& steps);

/// The same, normalised: [channels, height, width].
Tensor preprocessed(const Image& rgb, const Preprocessing& steps);

/// Whether the network's stored steps make of Python's test pictures, in the file `proof`, what the
/// library's own processor did.
bool preprocessingAgrees(const Network& network, const std::filesystem::path& proof);

/// What a feature extractor of transformers makes of a sound, as a batch of one. See
/// Annotations::soundExtractor.
Tensor extractedByLibrary(std::span<const float> sound, const std::string& extractor);

} // namespace moduscope
