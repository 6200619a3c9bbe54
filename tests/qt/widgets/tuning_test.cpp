#include "tests/qt/drivers/plan_driver.h"
#include "widgets/panels/history/history_panel.h"
#include "widgets/panels/trials/loss_plot.h"

#include <QComboBox>
#include <QLineEdit>
#include <QListView>

namespace moduscope::test {
namespace {

enum TrialColumn { Title, TrialAccuracy, Interval, TrialTime, Weights };

} // namespace

/// The Trials panel.
class TuningTest : public QObject {
    Q_OBJECT
private slots:
    void fromOtherClassesToAnExportedPlan()
    {
        PlanDriver ui({"named.pt2", "colours"});
        ui.showPanel("Trials");
        VERIFY_CONTAINS(ui.label("trialHint"), "other classes than the model");
        VERIFY_CONTAINS(ui.label("lostRegularisers"), "DropPath");
        QVERIFY(!ui.canUse("startTrial"));
        ui.showPanel("Probes");
        ui.probe();
        ui.clickPoint(1);
        ui.use("freezeUpTo");
        ui.use("newHead");
        ui.press(Qt::Key_F5); // a run that is no trial, and so no trial's baseline
        ui.showPanel("Probes");
        const Snapshot start = ui.workspace.document.network();

        ui.showPanel("Trials");
        ui.type("trialRate", "0.01");
        ui.use("startTrial");
        QVERIFY(!ui.canUse("compareTrials"));
        ui.pick("trialScope", 1);
        ui.pick("trialUnit", 1);
        ui.type("trialLength", "7");
        ui.use("startTrial");
        QCOMPARE(ui.cells("trialTable", Title),
                 QStringList({"Run 2: 171 trainable, 3 epochs of AdamW at 0.01",
                              "Run 3: head only, 15 trainable, 7 steps of AdamW at 0.01"}));
        QCOMPARE(ui.workspace.document.network(), start);
        QCOMPARE(ui.workspace.baseline.before()->number, 2);
        auto& losses = ui.find<LossPlot>();
        QCOMPARE(losses.legend->itemCount(), 2);
        QCOMPARE(losses.graph(2)->dataCount(), 7);

        ui.use("compareTrials");
        QVERIFY(ui.find<QComboBox>("runBefore").isVisible());
        VERIFY_CONTAINS(ui.find<QComboBox>("runBefore").currentText(), "Run 2: trial, 171");
        VERIFY_CONTAINS(ui.find<QComboBox>("runAfter").currentText(), "Run 3: trial, head only");
        QCOMPARE(ui.workspace.baseline.result()->comparison.pairedCount, 45);
        VERIFY_CONTAINS(ui.label("evaluationSummary"), "its tuned weights are not in the model");
        const RunPtr first = ui.workspace.baseline.before();
        QCOMPARE(first->look, EvaluationResult::Look::Picture);

        ui.showPanel("Probes");
        ui.clickCell("trialTable", 0);
        ui.use("keepTrial");
        QCOMPARE(ui.cells("trialTable", Weights), QStringList({"kept", "not kept"}));
        QCOMPARE(ui.workspace.evaluator.whyStale(*first), "");
        QCOMPARE(ui.find<HistoryPanel>().findChild<QListView*>()->model()->index(3, 0).data(),
                 "set tensors (path tuned.safetensors)");
        ui.clickCell("trialTable", 1);
        QVERIFY(!ui.canUse("keepTrial"));
        VERIFY_CONTAINS(ui.label("keepNote"), "The model has changed");
        ui.press(QKeySequence::Undo);
        QCOMPARE(ui.workspace.document.network(), start);
        VERIFY_CONTAINS(ui.workspace.evaluator.whyStale(*first), "not in the model");
        ui.use("discardTrial");
        QCOMPARE(ui.workspace.evaluator.runs().back(), first);
        ui.use("keepTrial");
        QVERIFY(qobject_cast<QPushButton*>(ui.window.focusWidget())
                == nullptr); // least of all Discard
        ui.press(Qt::Key_F5);
        // On the data that it was tuned on, the model is judged by the samples that were held out.
        QCOMPARE(ui.workspace.evaluator.result()->evaluation.matrix.cells,
                 first->evaluation.matrix.cells);
        VERIFY_CONTAINS(ui.label("evaluationSummary"), "Held-out accuracy");
        ui.showPanel("Probes");
        ui.use("discardTrial"); // the step does not need the trial
        QVERIFY(ui.find<QLabel>("trialHint").isVisible());

        // The model now predicts what the trial did.
        ui.press(Qt::Key_F5);
        const auto& now = ui.workspace.evaluator.result()->evaluation.predictions;
        QVERIFY(std::ranges::equal(now, first->evaluation.predictions,
                                   [](const Prediction& one, const Prediction& other) {
                                       return one.sample == other.sample
                                           && std::abs(one.confidence - other.confidence) < 1e-4;
                                   }));

        ui.chooseFromMenu("File", "Export");
        ui.click("safetensors");
        ui.type("target", ui.folder.filePath("out"));
        ui.click("wantsPlan");
        ui.type("plan", ui.folder.filePath("plan"));
        ui.clickInDialog("Export");
        QCOMPARE(objectionsOfPython("confirm_tuned", ui.folder.path()), "");
    }

    void cancellingLeavesEverythingAsItWas_data()
    {
        QTest::addColumn<QString>("button");
        QTest::newRow("on the page") << "cancelTrial";
        QTest::newRow("in the status bar") << "cancel";
    }
    void cancellingLeavesEverythingAsItWas()
    {
        QFETCH(QString, button);
        PlanDriver ui({"scripted.pt", "data.npz"});
        ui.showPanel("Trials");
        ui.startEndlessTrial();
        QVERIFY(ui.find<LossPlot>().graph(0)->dataCount() > 0);
        QVERIFY(!ui.canUse("startTrial"));
        ui.use(button);
        QCOMPARE(ui.label("outcome"), "The trial was cancelled.");
        QCOMPARE(ui.problem("trialProblem"), "");
        QVERIFY(ui.find<QLabel>("trialHint").isVisible());
        QVERIFY(ui.canUse("startTrial"));
        QVERIFY(ui.workspace.evaluator.runs().empty());
        QCOMPARE(ui.workspace.document.network(), ui.workspace.document.original());
    }

    void dataThatCannotBeSplitIsExplained_data()
    {
        QTest::addColumn<QString>("data");
        QTest::addColumn<QString>("cause");
        QTest::newRow("one class") << "one_class.npz"
                                   << "only one class";
        QTest::newRow("one sample") << "lone_sample.npz"
                                    << "has only one sample";
    }
    void dataThatCannotBeSplitIsExplained()
    {
        QFETCH(QString, data);
        QFETCH(QString, cause);
        PlanDriver ui({"pt2.pt2", data});
        ui.probe();
        VERIFY_CONTAINS(ui.problem("probeProblem"), cause);
        ui.showPanel("Trials");
        ui.use("startTrial");
        VERIFY_CONTAINS(ui.problem("trialProblem"), cause);
        QVERIFY(ui.workspace.evaluator.runs().empty());
        QCOMPARE(ui.workspace.document.network(), ui.workspace.document.original());
    }

    void trialsThatFailAreExplained()
    {
        PlanDriver ui({"pt2.pt2", "data.npz"});
        ui.showPanel("Trials");
        ui.type("trialRate", "fast");
        ui.use("startTrial");
        VERIFY_CONTAINS(ui.problem("trialProblem"), "must be a number above 0");
        ui.type("trialRate", "1e30");
        QTest::keyClick(&ui.find<QLineEdit>("trialRate"), Qt::Key_Return);
        ui.wait();
        VERIFY_CONTAINS(ui.problem("trialProblem"), "the loss became NaN");
        QCOMPARE(ui.workspace.document.network(), ui.workspace.document.original());

        ui.type("trialRate", "");
        for (const char* module : {"stem", "blocks", "fc"})
            ui.clickCheckBox(module);
        const Snapshot frozen = ui.workspace.document.network();
        ui.use("startTrial");
        VERIFY_CONTAINS(ui.problem("trialProblem"), "nothing is trainable");
        QVERIFY(ui.workspace.evaluator.runs().empty());
        ui.pick("trialScope", 1);
        ui.use("startTrial");
        QCOMPARE(ui.problem("trialProblem"), "");
        QCOMPARE(ui.cells("trialTable", Title).size(), 1);
        QCOMPARE(ui.workspace.document.network(), frozen);
    }
};

const bool tuningRegistered = registerSuite<TuningTest>("tuning");

} // namespace moduscope::test

#include "tuning_test.moc"
