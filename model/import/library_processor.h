#pragma once

#include "model/data/preprocessing.h"

namespace moduscope {

/// The image as `steps.processor` sizes it, in a Python process that stays for the next one. Any
/// thread may call it.
Image fittedByLibrary(const Image& image, const Preprocessing& steps);

} // namespace moduscope
