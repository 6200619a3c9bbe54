#pragma once

// Private to the engine.

#include "model/data/preprocessing.h"
#include "model/io/json.h"

namespace moduscope {

// As the key `preprocessing` of moduscope.json, which docs/models.md describes.

OrderedJson storedForm(const Preprocessing& steps);
/// Throws Error for steps that make no sense.
Preprocessing preprocessingFrom(const OrderedJson& json);

} // namespace moduscope
