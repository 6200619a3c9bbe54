#pragma once

#include "model/data/boxes/boxed_images.h"

namespace moduscope {

/// Fills in what the files leave open: how images are sized and normalised, and which class each
/// category is. It starts from what the detector's family does, and measures the rest.
void settleDetector(BoxedImages& images, const DataRequest& request);

} // namespace moduscope
