#pragma once

// Private to the engine.

#include "model/base/json.h"
#include "model/image/preprocessing.h"

namespace moduscope {

// As the key `preprocessing` of moduscope.json, which docs/reference/model-formats.md describes.

OrderedJson storedForm(const Preprocessing& steps);
/// Throws Error for steps that make no sense.
Preprocessing preprocessingFrom(const OrderedJson& json);

} // namespace moduscope
