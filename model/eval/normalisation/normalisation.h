#pragma once

#include "model/data/image/image_set.h"

namespace moduscope {

/// Fixes the images' preprocessing, with measureSizing() too. Where neither the options nor the
/// model's file give the normalisation, it tries the usual ones on up to 256 of them, on the CPU.
/// If that leaves the result open, the data gets a question.
/// docs/reference/preprocessing-and-labels.md has the rules.
void settlePreprocessing(ImageSet& images, const DataRequest& request);

} // namespace moduscope
