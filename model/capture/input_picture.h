#pragma once

#include "model/image/image.h"
#include "model/image/preprocessing.h"

namespace moduscope {

/// The first sample of the first input that is shaped like an image, in RGB; without pixels if
/// there is none. Normalisation is undone where that leads back to 0..1. Other values are
/// stretched from their minimum to their maximum. Without `steps`, the model's usual ones are
/// undone.
Image pictureOf(const Network& network, const NamedTensors& inputs,
                const std::optional<Preprocessing>& steps);

/// A line for each input, with the first values of whole numbers: "ids  int64[1, 3]: 7, 0, 2".
std::string describeInputs(const NamedTensors& inputs);

} // namespace moduscope
