#pragma once

#include "model/data/dataset.h"

namespace moduscope {

/// A folder with one folder of images for each class, in the order of torchvision's ImageFolder.
/// Folders get the ids of their names where those are known, and otherwise count up as sorted.
std::shared_ptr<Dataset> openImageFolder(const DataRequest& request);

} // namespace moduscope
