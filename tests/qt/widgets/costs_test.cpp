#include "model/document/convert.h"
#include "model/inspect/fingerprint.h"
#include "tests/qt/drivers/project_driver.h"
#include "widgets/panels/costs/trade_plot.h"
#include "widgets/panels/modules/module_tree_model.h"
#include "widgets/panels/modules/module_tree_view.h"

#include <QSignalSpy>
#include <QtWidgets>

namespace moduscope::test {

/// Making the demo's model smaller, and seeing what that costs.
class CostsTest : public QObject {
    Q_OBJECT

    static void start(ProjectDriver& ui)
    {
        ui.drop({fixture("fashion.pt2"), fixture("planted/list.csv")});
        ui.press(Qt::Key_F5);
    }

private slots:
    void theTreeShowsWhatIsCoupled()
    {
        ProjectDriver ui;
        ui.drop({fixture("fashion.pt2")});
        ui.clickRow("layer1.0.conv2");
        ui.chooseFromMenu("Transform", "Remove channels");
        ui.waitForDraft();
        QString marks;
        for (const char* path : {"layer1.0.conv1", "layer1.0.conv2", "layer1.0.bn2",
                                 "layer1.1.conv1", "layer1.1.bn1", "fc"})
            marks += "-~x"[int(ui.tree().markAt(ui.row(path)))];
        QCOMPARE(marks, "-xxx--");
    }

    void int8IsCalibratedOnTheOpenDataAndPlotted()
    {
        ProjectDriver ui;
        start(ui);
        const int64_t bytes = ui.workspace.document.network()->byteCount();
        ui.chooseFromMenu("Transform", "Convert to int8");
        ui.waitForDraft();
        ui.clickInDialog("Apply");
        QCOMPARE(ui.steps(), "int8 all (data list.csv)");
        ui.press(Qt::Key_F5);
        ui.showPanel("Size and speed");
        ui.wait();
        auto& plot = ui.reach<TradePlot>("tradePlot");
        QCOMPARE(plot.points().size(), 2U);
        const QPointF whole = plot.points()[0].place;
        const QPointF narrow = plot.points()[1].place;
        QCOMPARE(whole.x(), double(bytes) / 1e6);
        QVERIFY(whole.x() > 3.5 * narrow.x() && std::abs(whole.y() - narrow.y()) < 1.5);
        plot.replot();
        QTest::mouseClick(&plot, Qt::LeftButton, {}, plot.pixelOf(plot.points()[0]));
        QCOMPARE(ui.workspace.evaluator.result()->number, 1);
        ui.pick("costAxis", 1);
        QCOMPARE(toQt(latencyText(plot.points()[1].place.x() / 1000)), ui.cells("costs", 4)[1]);

        const QString project = ui.folder.filePath("small.moduscope");
        const Snapshot saved = ui.workspace.document.network();
        ui.saveAs(project);
        ProjectDriver other;
        other.drop({project});
        QCOMPARE(fingerprintOf(*other.workspace.document.network()), fingerprintOf(*saved));

        ui.drop({fixture("planted/second/list.csv")});
        ui.press(Qt::Key_F5);
        QCOMPARE(plot.points().size(), 1U);
        QCOMPARE(ui.cells("costs", 5).size(), 3);
    }

    void aBudgetBecomesStepsAndAFile()
    {
        ProjectDriver ui;
        start(ui);
        ui.showPanel("Size and speed");
        QVERIFY(!ui.canUse("applyShrinking"));
        ui.type("shrinkBudget", "5");
        ui.use("shrink");
        VERIFY_CONTAINS(ui.label("shrinkFinding"), "On 150 held-out samples");
        const int64_t promised = ui.workspace.shrinker.result()->after.bytes;
        ui.use("applyShrinking");
        VERIFY_CONTAINS(ui.steps(), "prune_channels");
        QCOMPARE(ui.workspace.document.network()->byteCount(), promised);
        QCOMPARE(ui.cells("costs", 3).last(), toQt(bytesText(promised)));
        QVERIFY(!ui.canUse("applyShrinking"));
        ui.photograph("shrink");

        ui.press(Qt::CTRL | Qt::Key_E);
        QVERIFY(!ui.dialog()->findChild<QWidget*>("wantsPlan")->isEnabled());
        ui.answerExportDialog(ui.folder.filePath("small.onnx"));
        QVERIFY2(QFileInfo(ui.folder.filePath("small.onnx")).size() > promised / 2,
                 qPrintable(ui.banner()));
    }

    void aRecipeTakesTheDemosDataAlong()
    {
        const QTemporaryDir folder;
        {
            ProjectDriver ui;
            ui.workspace.open(ui.workspace.demo());
            ui.wait();
            ui.chooseFromMenu("Transform", "Convert to int8");
            ui.waitForDraft();
            ui.clickInDialog("Apply");
            ui.chooseFromMenu("File", "Save recipe");
            ui.answerFileDialog(folder.filePath("int8.json"));
        }
        ProjectDriver ui;
        ui.drop({fixture("fashion.pt2"), folder.filePath("int8.json")});
        VERIFY_CONTAINS(ui.steps(), "int8 all");
    }

    void theTreeSharesOutTheTime()
    {
        ProjectDriver ui;
        ui.drop({fixture("fashion.pt2")});
        const auto shareOf = [&](const QString& path) {
            return ui.row(path)
                .siblingAtColumn(ModuleTreeModel::TimeColumn)
                .data()
                .toString()
                .chopped(1)
                .toDouble();
        };
        QVERIFY(ui.tree().isColumnHidden(ModuleTreeModel::TimeColumn));
        ui.use("showTimes");
        QVERIFY(!ui.tree().isColumnHidden(ModuleTreeModel::TimeColumn));
        QCOMPARE(shareOf(""), 100);
        QVERIFY(shareOf("layer1.0") > 0);
        QVERIFY(std::abs(shareOf("layer1") - shareOf("layer1.0") - shareOf("layer1.1")) < 0.2);
    }
};

const bool costsRegistered = registerSuite<CostsTest>("costs");

} // namespace moduscope::test

#include "costs_test.moc"
