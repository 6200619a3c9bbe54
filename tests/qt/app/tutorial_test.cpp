#include "tests/qt/drivers/plan_driver.h"

#include <QComboBox>
#include <QLineEdit>

namespace moduscope::test {
namespace {

/// For `./dev screenshots`.
void photograph(WindowDriver& ui, const QString& name)
{
    const QString folder = qEnvironmentVariable("MODUSCOPE_SCREENSHOTS");
    if (!folder.isEmpty() && !ui.window.grab().save(folder + '/' + name + ".png"))
        fail("cannot write into ", folder.toStdString());
}

double percentIn(const QString& cell)
{
    return cell.chopped(1).toDouble();
}

} // namespace

/// docs/tutorial.md, step by step. It downloads ResNet-18, and prints the page's figures.
class TutorialTest : public QObject {
    Q_OBJECT
private slots:
    void fromAPretrainedModelToAPlan()
    {
        PlanDriver ui({});
        ui.clickTool("Import");
        ui.type("name", "timm:resnet18.a1_in1k");
        ui.type("output", ui.folder.filePath("resnet18.pt2"));
        ui.clickInDialog("Import");
        VERIFY_CONTAINS(ui.label("outcome"), "Imported resnet18.pt2.");

        ui.chooseFromMenu("File", "Open image folder");
        ui.answerFileDialog(fixture("fashion"));
        QCOMPARE(ui.label("outcome"), "Opened 2,000 samples.");

        ui.clickTab("panels", "Freeze plan");
        ui.probe();
        for (int column = 0; column < 7; ++column)
            qInfo().noquote() << ui.cells("cutTable", column).join(" | ");
        qInfo().noquote() << ui.label("suggestion");
        photograph(ui, "tutorial-probe");
        ui.use("applySuggestion");
        ui.use("newHead");
        QCOMPARE(ui.ticks({"conv1", "layer3", "layer4", "fc"}), "--xx");
        const double lastProbe = percentIn(ui.cells("cutTable", 1).back());

        ui.clickTab("planTabs", "Trial");
        ui.pick("trialScope", 1);
        ui.use("startTrial");
        ui.pick("trialScope", 0);
        ui.use("startTrial");
        for (int column = 0; column < 4; ++column)
            qInfo().noquote() << ui.cells("trialTable", column).join(" | ");
        photograph(ui, "tutorial-trial");
        const QStringList accuracies = ui.cells("trialTable", 1);
        QCOMPARE(accuracies.size(), 2);
        QVERIFY(percentIn(accuracies[0]) > 60);
        QVERIFY(percentIn(accuracies[1]) > std::max(percentIn(accuracies[0]), lastProbe - 1));

        ui.use("compareTrials");
        const RunComparison& comparison = ui.workspace.baseline.changes()->comparison;
        QCOMPARE(comparison.pairedCount, 502);
        qInfo().noquote() << comparison.verdict.c_str();
        photograph(ui, "tutorial-compare");

        ui.clickTab("panels", "Freeze plan");
        ui.use("keepTrial");
        ui.clickTool("Export");
        ui.click("safetensors");
        ui.type("target", ui.folder.filePath("out"));
        ui.click("wantsPlan");
        ui.type("plan", ui.folder.filePath("plan"));
        ui.clickInDialog("Export");
        qInfo().noquote() << ui.label("outcome");
        QCOMPARE(objectionsOfPython("confirm_tutorial", ui.folder.path()), "");
    }
};

const bool tutorialRegistered = registerSuite<TutorialTest>("tutorial");

} // namespace moduscope::test

#include "tutorial_test.moc"
