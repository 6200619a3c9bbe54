#pragma once

#include "model/data/dataset.h"

namespace moduscope {

/// The option `reading` of a step that is to read data as `data` was read with `options`. It has
/// the preprocessing as it was settled, so that an edited model need not measure it again.
std::string readingOf(const Dataset& data, const DataOptions& options);

/// Opens data so. An empty text stands for no options.
std::shared_ptr<const Dataset> openAsRead(const std::filesystem::path& path, Network network,
                                          const std::string& reading, const Progress& progress);

} // namespace moduscope
