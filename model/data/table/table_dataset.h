#pragma once

#include "model/data/dataset.h"

namespace moduscope {

/// A CSV, TSV, JSON Lines or CoNLL file, told apart by content.
std::shared_ptr<Dataset> openTextFile(const DataRequest& request);
/// The same for text that stands in for the file's.
std::shared_ptr<Dataset> openTable(const std::string& text, const DataRequest& request);

} // namespace moduscope
