#pragma once

#include "model/data/dataset.h"

namespace moduscope {

/// A folder with one folder of images or of sounds for each class, in the order of torchvision's
/// ImageFolder.
std::shared_ptr<Dataset> openClassFolders(const DataRequest& request);

} // namespace moduscope
