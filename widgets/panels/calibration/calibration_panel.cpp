#include "widgets/panels/calibration/calibration_panel.h"

#include "model/document/convert.h"
#include "model/document/evaluator.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/sorted_table.h"
#include "widgets/plots/unit_plot.h"

#include <QSplitter>
#include <QTableView>
#include <QVBoxLayout>

namespace moduscope {

CalibrationPanel::CalibrationPanel(const Evaluator& evaluator)
    : m_plot(new UnitPlot(tr("Mean confidence"), tr("Accuracy"), UnitPlot::Shape::Dots))
    , m_bins(new SortedTable({tr("Confidence"), tr("Count"), tr("Mean"), tr("Accuracy")}, this))
{
    m_plot->setObjectName("calibration");
    auto* side = new QWidget;
    auto* layout = new QVBoxLayout(side);
    layout->setContentsMargins({});
    layout->addWidget(m_bins->createView("calibrationBins", tr("Accuracy by confidence")), 1);
    layout->addWidget(hintLabel(tr("Below the dashed line the model is surer than it should be.")));
    auto* both = new QSplitter;
    both->addWidget(m_plot);
    both->addWidget(side);
    both->setSizes({5800, 4200});
    setContentsMargins(8, 8, 8, 8);
    addWidget(both);
    addWidget(hintLabel(tr(
        "Calibration needs one class and its confidence for each label, and this run has none.")));

    const auto follow = [this, &evaluator] {
        if (const RunPtr& run = evaluator.result())
            setCalibration(run->evaluation.calibration);
    };
    connect(&evaluator, &Evaluator::resultChanged, this, follow);
    follow();
}

void CalibrationPanel::setCalibration(const Calibration& calibration)
{
    using Cell = SortedTable::Cell;
    setCurrentIndex(calibration.isEmpty() ? 1 : 0);
    if (calibration.isEmpty())
        return;
    UnitPlot::Curve curve{tr("Expected calibration error %1").arg(calibration.error(), 0, 'f', 4)};
    QStringList tips;
    for (const Calibration::Bin& bin : calibration.bins) {
        if (bin.count == 0)
            continue;
        curve.x.append(bin.confidence());
        curve.y.append(bin.accuracy());
        tips.append(tr("Mean confidence %1\nAccuracy %2 (%3 of %4)")
                        .arg(Cell::percent(bin.confidence()).text,
                             Cell::percent(bin.accuracy()).text, toQt(groupedDigits(bin.hits)),
                             toQt(groupedDigits(bin.count))));
    }
    curve.describe = [tips](qsizetype point) { return tips[point]; };
    m_plot->setCurve(std::move(curve));

    m_bins->setItems(calibration.bins.size(), [bins = calibration.bins](size_t item, int column) {
        const Calibration::Bin& bin = bins.at(item);
        if (column == 0)
            return Cell{tr("%1 to %2%").arg(10 * item).arg(10 * item + 10), double(item)};
        if (column == 1)
            return Cell::count(bin.count);
        return bin.count == 0 ? Cell()
                              : Cell::percent(column == 2 ? bin.confidence() : bin.accuracy());
    });
}

} // namespace moduscope
