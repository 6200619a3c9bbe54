#include "model/document/convert.h"
#include "model/eval/sweep.h"
#include "tests/qt/drivers/review_driver.h"
#include "widgets/common/banner.h"
#include "widgets/panels/modules/tree_panel.h"
#include "widgets/panels/sweep/sweep_plot.h"

#include <QAbstractItemModelTester>
#include <QLineEdit>
#include <QPushButton>
#include <QTableView>

namespace moduscope::test {
namespace {

void clickBar(ReviewDriver& ui, int index)
{
    auto& plot = ui.find<SweepPlot>();
    plot.replot();
    QTest::mouseClick(&plot, Qt::LeftButton, {},
                      {int(plot.xAxis->coordToPixel(index)), plot.axisRect()->center().y()});
    ui.wait();
}

void type(ReviewDriver& ui, const QString& field, const QString& text)
{
    auto& line = ui.find<QLineEdit>(field);
    WindowDriver::replaceText(line, text);
    QTest::keyClick(&line, Qt::Key_Return);
    ui.wait();
}

} // namespace

class SweepTest : public QObject {
    Q_OBJECT
private slots:
    void fromThePlotToTheEdit()
    {
        ReviewDriver ui;
        ui.drop({fixture("pt2.pt2")});
        ui.showPanel("Sweep");
        VERIFY_CONTAINS(ui.label("sweepHint"), "needs data whose labels");
        ui.drop({fixture("data.npz")});
        const QAbstractItemModelTester tester(ui.find<QTableView>("sweepTable").model());
        type(ui, "amount", "0.9");
        QCOMPARE(ui.cells("sweepTable", 0),
                 QStringList({"stem", "blocks.0.conv", "blocks.1.conv", "fc"}));
        QCOMPARE(ui.steps(), "");
        QVERIFY(ui.workspace.evaluator.runs().empty());

        clickBar(ui, 2);
        QCOMPARE(ui.workspace.selection.paths(), QStringList{"blocks.1.conv"});
        QTest::keyClick(&ui.find<SweepPlot>(), Qt::Key_Right);
        QCOMPARE(ui.workspace.selection.paths(), QStringList{"fc"});
        ui.clickCell("sweepTable", 0);
        QCOMPARE(ui.workspace.selection.paths(), QStringList{"stem"});
        ui.clickRow("fc");
        QCOMPARE(ui.find<QTableView>("sweepTable").currentIndex().row(), 3);

        const QString accuracy = ui.cells("sweepTable", 2).at(3);
        QVERIFY(!ui.label("sweepSummary").contains("from an accuracy of " + accuracy));
        ui.click("applySweepStep");
        ui.wait();
        QCOMPARE(ui.steps(), "prune fc (amount 0.9)");
        VERIFY_CONTAINS(ui.label("sweepSummary"), "Out of date");
        ui.press(Qt::Key_F5);
        VERIFY_CONTAINS(ui.label("evaluationSummary"), "Accuracy " + accuracy);
        ui.press(QKeySequence::Undo);
        QVERIFY(!ui.label("sweepSummary").contains("Out of date"));
        QVERIFY(!ui.label("sweepSummary").contains("on top of"));

        ui.press(QKeySequence::Redo);
        ui.showPanel("Sweep");
        type(ui, "sweepSelect", "fc");
        VERIFY_CONTAINS(ui.label("sweepSummary"), "on top of the step “prune fc (amount 0.9)”");
        ui.drop({fixture("traced.pt")});
        ui.clickInDialog("Discard");
        QCOMPARE(ui.find<QLineEdit>("sweepSelect").text(), "");
    }

    void refusalsAndMistakesAreExplained()
    {
        ReviewDriver ui;
        ui.drop({fixture("traced.pt"), fixture("data.npz")});
        ui.showPanel("Sweep");
        const auto problem = [&ui] { return ui.find<Banner>("sweepProblem").text(); };
        type(ui, "amount", "half");
        VERIFY_CONTAINS(problem(), "must be a number");
        type(ui, "amount", "2");
        VERIFY_CONTAINS(problem(), "no selected module takes the step");

        ui.pick("sweepOp", 3);
        ui.clickRow("stem");
        ui.clickRow("blocks.1", Qt::ControlModifier);
        ui.click("sweepFromTree");
        ui.click("startSweep");
        ui.wait();
        QCOMPARE(problem(), "");
        QCOMPARE(ui.cells("sweepTable", 0), QStringList({"stem", "blocks.1"}));
        VERIFY_CONTAINS(ui.cells("sweepTable", 6).at(0), "cannot be skipped");
        VERIFY_CONTAINS(ui.label("sweepSummary"), "1 module refused it");
        for (const int index : {0, 1}) {
            clickBar(ui, index);
            QCOMPARE(ui.find<QPushButton>("applySweepStep").isEnabled(), index == 1);
        }

        ui.drop({fixture("pt2.pt2")});
        ui.clickInDialog("Discard");
        QVERIFY(!ui.find<SweepPlot>().isVisible());
    }

    void cancellingKeepsWhatThereIs()
    {
        const Network network = openFixture("pt2.pt2");
        const auto data = openDataset(toPath(fixture("data.npz")), network);
        std::stop_source stop;
        QList<size_t> announced;
        // Of five runs over 40 samples, this is within the fourth.
        const Progress progress{stop.get_token(), [&](int64_t done, int64_t total) {
                                    if (total == 200 && done > 120)
                                        stop.request_stop();
                                }};
        const Sweep sweep =
            sweepModules(network, *data, {"quantize", ".", false, {{"bits", 2.0}}},
                         {.batchSize = 8, .keepsPartial = true}, progress,
                         [&](const Sweep& soFar) { announced.append(soFar.points.size()); });
        QCOMPARE(announced, QList<size_t>({0, 1, 2}));
        QVERIFY(sweep.isPartial());
        VERIFY_CONTAINS(toQt(sweep.summary()), "on 2 of 4 modules");
    }
};

const bool sweepRegistered = registerSuite<SweepTest>("sweep");

} // namespace moduscope::test

#include "sweep_test.moc"
