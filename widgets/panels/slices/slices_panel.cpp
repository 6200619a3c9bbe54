#include "widgets/panels/slices/slices_panel.h"

#include "model/document/convert.h"
#include "model/document/sample_review.h"
#include "widgets/common/sorted_table.h"
#include "widgets/common/study_status.h"
#include "widgets/common/tables.h"

#include <QTableView>
#include <QVBoxLayout>

namespace moduscope {

SlicesPanel::SlicesPanel(RunStudy<std::vector<Slice>>& slices, SampleReview& review)
    : m_slices(slices)
    , m_status(new StudyStatus("slicesFinding", slices, [&slices] { slices.runAgain(); }))
    , m_table(
          new SortedTable({tr("Slice"), tr("Samples"), tr("Accuracy"), tr("95% interval")}, this))
    , m_view(m_table->createView("slices", tr("Accuracy by slice")))
{
    m_view->setItemDelegateForColumn(2, new BarDelegate(this));
    m_view->setTextElideMode(Qt::ElideMiddle);
    auto* layout = new QVBoxLayout(this);
    layout->addWidget(m_status);
    layout->addWidget(m_view, 1);
    setFocusProxy(m_view);

    onRowChosen(*m_view, [this, &review](int row) {
        const Slice& slice = (*m_slices.result())[m_table->itemAt(row)];
        review.show(review.asked().source, std::nullopt);
        review.setSubset(
            std::make_shared<SampleSubset>(SampleSubset{toQt(slice.title()), slice.samples}));
    });
    connect(&review, &SampleReview::changed, this, [this, &review] {
        if (!review.asked().subset)
            m_view->clearSelection();
    });
    connect(&slices, &AnalysisBase::resultChanged, this, &SlicesPanel::refresh);
    refresh();
}

void SlicesPanel::showEvent(QShowEvent* /*event*/)
{
    m_slices.setActive(true);
}

void SlicesPanel::hideEvent(QHideEvent* /*event*/)
{
    m_slices.setActive(false);
}

void SlicesPanel::refresh()
{
    const auto& slices = m_slices.result();
    m_table->setItems(slices ? slices->size() : 0, [slices](size_t item, int column) {
        const Slice& slice = (*slices)[item];
        const QString text = toQt(cellsOf(slice)[column]);
        if (column == 0)
            return SortedTable::Cell{slice.isWorse ? "⚠ " + text : text};
        const double key =
            std::array{double(slice.samples.size()), slice.accuracy, slice.interval.second}.at(
                column - 1);
        return SortedTable::Cell{text, key, /*isNumber=*/true, slice.accuracy};
    });
    const int64_t worse = slices ? std::ranges::count(*slices, true, &Slice::isWorse) : 0;
    m_status->setFinding(!slices ? QString()
                             : worse == 0
                             ? tr("No slice does worse than chance would explain.")
                             : tr("%1 worse than chance would explain. Click one to review it.")
                                   .arg(toQt(counted(worse, "slice does", "slices do"))));
}

} // namespace moduscope
