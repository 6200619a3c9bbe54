#pragma once

#include "model/data/dataset.h"

namespace moduscope {

/// Tensors or features as images, which are then preprocessed like any others, if they are pixels
/// of 0 to 255 and the model takes floating-point input. Otherwise `stored` itself.
std::shared_ptr<Dataset> asImagesIfBytes(std::shared_ptr<Dataset> stored,
                                         const DataRequest& request);

} // namespace moduscope
