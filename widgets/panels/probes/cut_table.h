#pragma once

#include "model/document/cut_meter.h"
#include "widgets/common/text_table_model.h"

namespace moduscope {

// The table of "freeze everything up to here". Its rows are the meter's.

QStringList cutHeaders();
std::vector<TextTableModel::Row> cutRows(const ProbeStudy& study, const CutMeter& meter);
/// What the costs are for, or why some are missing.
QString cutCaption(const CutMeter& meter);

} // namespace moduscope
