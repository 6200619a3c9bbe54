#pragma once

#include "model/data/dataset.h"

namespace moduscope {

/// The text of a file: a table, or for a language model also plain text.
std::shared_ptr<Dataset> openTextFile(const std::string& text, const DataRequest& request);
/// CSV, TSV, JSON Lines or CoNLL, told apart by content.
std::shared_ptr<Dataset> openTable(const std::string& text, const DataRequest& request);

} // namespace moduscope
