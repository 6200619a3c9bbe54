#pragma once

#include "model/data/dataset.h"

namespace moduscope {

/// The same samples with another class id for each. That is `data` itself if they are its own.
std::shared_ptr<const Dataset> relabelled(std::shared_ptr<const Dataset> data,
                                          std::vector<int64_t> labels);

/// By sample, the underlying data's labels that a view has replaced. Empty for other data.
std::map<int64_t, int64_t> replacedLabelsOf(const Dataset& data);

} // namespace moduscope
