#pragma once

#include "model/eval/metrics/report.h"
#include "widgets/common/sorted_table.h"

#include <vector>

namespace moduscope {

/// Precision, recall, F1 and support, of classes or of entity types.
class ReportTable : public SortedTable {
    Q_OBJECT
public:
    ReportTable(const QString& firstHeader, QObject* parent);

    /// It is of use only for pixels.
    static constexpr int iouColumn = 5;
    /// The first few of a report's own columns follow it.
    static constexpr int ownColumns = 2;

    /// With its accuracy and averages at the bottom.
    void setReport(const Report& report);
    void setRows(std::vector<Report::Row> rows, const std::vector<Report::Row>& averages,
                 const std::vector<double>& averageIous = {}, std::vector<Report::Column> own = {});
};

} // namespace moduscope
