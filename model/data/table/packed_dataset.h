#pragma once

#include "model/data/dataset.h"
#include "model/import/packed_table.h"

namespace moduscope {

/// A Parquet file or a workbook, read like any other table. The class names in the metadata of a
/// Hugging Face data set say which of the model's classes its ids are.
std::shared_ptr<Dataset> openPackedTable(const UnpackedTable& table, const DataRequest& request);

} // namespace moduscope
