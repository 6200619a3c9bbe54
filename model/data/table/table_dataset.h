#pragma once

#include "model/data/dataset.h"

namespace moduscope {

/// A CSV, TSV, JSON Lines or CoNLL file, told apart by content.
std::shared_ptr<Dataset> openTextFile(const DataRequest& request);

} // namespace moduscope
