#include "tests/qt/drivers/plan_driver.h"
#include "widgets/panels/modules/tree_panel.h"
#include "widgets/panels/probes/probe_plot.h"
#include "widgets/plots/confusion_plot.h"

#include <QPushButton>
#include <QTabWidget>
#include <QTableView>

namespace moduscope::test {
namespace {

enum Column { Place, Accuracy, Trainable, Gradients, Optimiser, Activations, Time };

} // namespace

/// The Probes panel.
class ProbesTest : public QObject {
    Q_OBJECT
private slots:
    void fromTheCurveToTheFreeze()
    {
        PlanDriver ui({"named.pt2"});
        VERIFY_CONTAINS(ui.label("probeHint"), "need labelled data");
        QVERIFY(!ui.canUse("startProbe"));
        ui.drop({fixture("colours")});
        QVERIFY(!ui.workspace.evaluator.canStart());
        ui.probe();
        QCOMPARE(ui.steps(), "");
        QStringList places = ui.cells("cutTable", Place);
        const qsizetype suggested = places.indexOf(QRegularExpression(".* ★ suggested"));
        QCOMPARE(places.replaceInStrings(" ★ suggested", ""),
                 QStringList({"nothing frozen", "stem", "blocks.0", "blocks.1"}));
        VERIFY_CONTAINS(ui.label("suggestion"), "Freeze up to " + places.value(suggested));
        // The stem has 112 parameters, each block 156, and the head 25.
        QCOMPARE(ui.cells("cutTable", Trainable), QStringList({"449", "337", "181", "25"}));

        ui.clickPoint(1);
        QCOMPARE(ui.workspace.selection.paths(), QStringList{"blocks.0"});
        VERIFY_CONTAINS(ui.label("probeMatrixTitle"), "blocks.0");
        const auto& matrix = ui.find<ConfusionPlot>("probeMatrix").display();
        QCOMPARE(matrix->names(), QStringList({"<b>green", "a", "blue"}));
        QCOMPARE(matrix->source()->total, 45);
        auto& curve = ui.find<ProbePlot>();
        VERIFY_CONTAINS(curve.describeAt(curve.axisRect()->center()),
                        "blocks.0\nHeld out: " + ui.cells("cutTable", Accuracy).at(2));
        QTest::keyClick(&curve, Qt::Key_Right);
        VERIFY_CONTAINS(ui.label("probeMatrixTitle"), "blocks.1");
        QTest::keyClick(&ui.find<QTableView>("cutTable"), Qt::Key_Up);
        QCOMPARE(ui.workspace.selection.paths(), QStringList{"blocks.0"});

        const QStringList modules = {"stem", "blocks.0", "blocks.1", "fc"};
        ui.use("applySuggestion");
        QCOMPARE(ui.ticks(modules), QString(suggested, '-').leftJustified(4, 'x'));
        ui.press(QKeySequence::Undo);
        QCOMPARE(ui.steps(), "");
        ui.use("freezeUpTo");
        QCOMPARE(ui.ticks(modules), "--xx");
        ui.clickCell("cutTable", 0);
        ui.use("freezeUpTo");
        QCOMPARE(ui.ticks(modules), "xxxx");

        ui.drop({fixture("pt2.pt2")});
        ui.clickInDialog("Discard");
        QVERIFY(!curve.isVisible());
    }

    void dataWithOtherClassesIsOfferedAHead()
    {
        PlanDriver ui({"named.pt2", "colours"});
        ui.chooseFromMenu("Transform", "New head");
        QCOMPARE(ui.find<QLineEdit>("classes").text(), "3");
        ui.clickInDialog("Cancel");
        ui.showPanel("Matrix");
        ui.use("headForData");
        QCOMPARE(ui.workspace.document.history().captions(), Strings{"head (classes 3)"});
        QVERIFY(ui.workspace.evaluator.canStart());
        QVERIFY(!ui.find<QPushButton>("headForData").isVisible());
    }

    void theKeyboardHasShortWays()
    {
        PlanDriver ui({"named.pt2", "colours"});
        ui.probe();
        QTest::keyClick(ui.window.focusWidget(), Qt::Key_Tab);
        QCOMPARE(ui.window.focusWidget()->objectName(), "applySuggestion");
        ui.press(Qt::Key_F6);
        QVERIFY(ui.find<TreePanel>().isAncestorOf(ui.window.focusWidget()));
        ui.press(Qt::Key_F6);
        QCOMPARE(ui.window.focusWidget()->objectName(), "history");
    }

    void aProbeBecomesTheHead()
    {
        PlanDriver ui({"named.pt2", "colours"});
        ui.probe();
        QCOMPARE(ui.find<QPushButton>("newHead").text(), "New head for 3 classes");
        ui.use("installProbe");
        QCOMPARE(ui.workspace.document.history().captions(),
                 Strings({"head fc (classes 3)", "set tensors (path probe.safetensors)"}));
        QVERIFY(!ui.label("suggestion").contains("Out of date"));
        QCOMPARE(ui.cells("cutTable", Trainable).last(), "15");

        ui.clickPoint(2);
        const int64_t heldOutHits =
            ui.find<ConfusionPlot>("probeMatrix").display()->source()->matrix.correct();
        ui.press(Qt::Key_F5);
        const ConfusionMatrix& all = ui.workspace.evaluator.result()->evaluation.matrix;
        QVERIFY(heldOutHits > 40);
        QVERIFY(all.accuracy() > 0.9);
    }

    void onlyWhatChangesTheFeaturesMakesItStale()
    {
        PlanDriver ui({"named.pt2", "colours"});
        ui.probe();
        const auto cause = [&ui] { return ui.label("suggestion").section("Probe again", 0, -2); };
        ui.clickCheckBox("stem");
        ui.use("newHead");
        QCOMPARE(cause(), "");
        ui.clickRow("stem");
        ui.chooseFromMenu("Transform", "Scale weights");
        ui.clickInDialog("Apply");
        VERIFY_CONTAINS(cause(), "the model has changed");
        QVERIFY(!ui.canUse("installProbe"));
        ui.press(QKeySequence::Undo);
        QCOMPARE(cause(), "");
        ui.use("planSettings");
        QTest::keyClick(&ui.find<QWidget>("planSeed"), Qt::Key_Up);
        ui.clickInDialog("OK");
        VERIFY_CONTAINS(cause(), "the split has changed");
        ui.probe();
        QCOMPARE(cause(), "");
        ui.drop({fixture("data.npz")});
        VERIFY_CONTAINS(cause(), "the data has changed");
    }

    void costsFollowTheSettingsAndMakeWayForATrial()
    {
        PlanDriver ui({"traced.pt", "data.npz"});
        ui.probe();
        const QStringList activations = ui.cells("cutTable", Activations);
        ui.use("planSettings");
        ui.type("planBatchSize", "8");
        ui.pick("planOptimiser", 1);
        ui.clickInDialog("OK");
        VERIFY_CONTAINS(ui.label("cutCaption"), "a step of SGD on 8 samples");
        QVERIFY(ui.cells("cutTable", Activations).first() != activations.first());
        QCOMPARE(ui.cells("cutTable", Optimiser), ui.cells("cutTable", Gradients)); // the momentum

        const QModelIndex lastTime = ui.find<QTableView>("cutTable").model()->index(3, Time);
        ui.click("measureCuts");

        ui.type("trialRate", "1e-6");
        ui.startEndlessTrial();
        QCOMPARE(lastTime.data().toString(), "…");
        ui.use("cancelTrial");
        QVERIFY(lastTime.data().toString().endsWith("s"));
    }

    void tooLittleDataSuggestsNothing()
    {
        PlanDriver ui({"pt2.pt2", "data.npz"});
        ui.type("probeSelect", "stem");
        ui.probe();
        VERIFY_CONTAINS(ui.label("suggestion"), "too little data");
        QCOMPARE(ui.cells("cutTable", Place), QStringList({"nothing frozen", "stem"}));
        QVERIFY(!ui.canUse("applySuggestion"));
        QVERIFY(!ui.canUse("installProbe"));
        VERIFY_CONTAINS(ui.find<QPushButton>("installProbe").toolTip(), "features that fc reads");

        ui.type("probeSelect", "stern");
        ui.probe();
        VERIFY_CONTAINS(ui.problem("probeProblem"), "stern");
    }
};

const bool probesRegistered = registerSuite<ProbesTest>("probes");

} // namespace moduscope::test

#include "probes_test.moc"
