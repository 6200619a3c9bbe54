#include "widgets/panels/classes/report_table.h"

#include "model/document/convert.h"

#include <array>
#include <cmath>

namespace moduscope {

ReportTable::ReportTable(const QString& firstHeader, QObject* parent)
    : SortedTable({firstHeader, tr("Precision"), tr("Recall"), tr("F1"), tr("Support"), tr("IoU")},
                  parent)
{
}

void ReportTable::setReport(const Report& report)
{
    // As scikit-learn prints it, the accuracy stands in the column of F1.
    const Report::Row accuracy{"accuracy", NAN, NAN, report.accuracy, report.macroAverage.support};
    setRows(report.classes, {accuracy, report.macroAverage, report.weightedAverage},
            {NAN, report.meanIou(), NAN});
}

void ReportTable::setRows(std::vector<Report::Row> rows, const std::vector<Report::Row>& averages,
                          const std::vector<double>& averageIous)
{
    std::vector<double> ious;
    std::ranges::transform(rows, std::back_inserter(ious), &Report::Row::iou);
    ious.insert(ious.end(), averageIous.begin(), averageIous.end());
    ious.resize(rows.size() + averages.size(), NAN);
    rows.insert(rows.end(), averages.begin(), averages.end());
    const size_t count = rows.size();
    setItems(
        count,
        [rows = std::move(rows), ious](size_t item, int column) {
            const Report::Row& row = rows[item];
            if (column == 0)
                return Cell{toQt(row.name)};
            if (column == 4)
                return Cell::count(row.support);
            const double ratio = column == iouColumn
                ? ious[item]
                : std::array{row.precision, row.recall, row.f1}.at(column - 1);
            return std::isnan(ratio) ? Cell() : Cell::ratio(ratio);
        },
        averages.size());
}

} // namespace moduscope
