#pragma once

#include "model/data/dataset.h"

namespace moduscope {

/// Whether it is one of MNIST's IDX files, gzipped or not, or a folder that has some.
bool holdsIdx(const std::filesystem::path& path);

/// Takes either file of a pair of images and labels. Of a folder it takes the test set.
std::shared_ptr<Dataset> openIdx(const DataRequest& request);

} // namespace moduscope
