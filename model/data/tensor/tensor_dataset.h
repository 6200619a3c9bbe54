#pragma once

#include "model/data/dataset.h"

namespace moduscope {

/// A file with `labels` and one tensor for each of the model's inputs, all with a row a sample.
std::shared_ptr<Dataset> openTensorDataset(const DataRequest& request);

/// The tensors of such a file that feed the model, whole.
NamedTensors readInputTensors(const std::filesystem::path& path, const Network& network);

} // namespace moduscope
