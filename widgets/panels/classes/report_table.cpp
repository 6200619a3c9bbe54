#include "widgets/panels/classes/report_table.h"

#include "model/document/convert.h"

#include <array>
#include <cmath>

namespace moduscope {

ReportTable::ReportTable(const QString& firstHeader, QObject* parent)
    : SortedTable(
        {firstHeader, tr("Precision"), tr("Recall"), tr("F1"), tr("Support"), tr("IoU"), {}, {}},
        parent)
{
}

void ReportTable::setReport(const Report& report)
{
    for (size_t own = 0; own < std::min<size_t>(ownColumns, report.columns.size()); ++own)
        setHeader(iouColumn + 1 + int(own), toQt(report.columns[own].title));
    setRows(report.classes, report.totals(), {NAN, report.meanIou(), NAN}, report.columns);
}

void ReportTable::setRows(std::vector<Report::Row> rows, const std::vector<Report::Row>& averages,
                          const std::vector<double>& averageIous, std::vector<Report::Column> own)
{
    std::vector<double> ious;
    std::ranges::transform(rows, std::back_inserter(ious), &Report::Row::iou);
    ious.insert(ious.end(), averageIous.begin(), averageIous.end());
    ious.resize(rows.size() + averages.size(), NAN);
    rows.insert(rows.end(), averages.begin(), averages.end());
    const size_t count = rows.size();
    setItems(
        count,
        [rows = std::move(rows), ious, own = std::move(own)](size_t item, int column) {
            const Report::Row& row = rows[item];
            if (column == 0)
                return Cell{toQt(row.name)};
            if (column == 4)
                return Cell::count(row.support);
            const auto ownAt = [&](size_t index) {
                return index < own.size() && item < own[index].values.size()
                    ? own[index].values[item]
                    : NAN;
            };
            const double ratio = column > iouColumn ? ownAt(column - iouColumn - 1)
                : column == iouColumn
                ? ious[item]
                : std::array{row.precision, row.recall, row.f1}.at(column - 1);
            return std::isnan(ratio) ? Cell() : Cell::ratio(ratio);
        },
        averages.size());
}

} // namespace moduscope
