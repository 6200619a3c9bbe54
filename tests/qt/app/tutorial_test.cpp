#include "tests/qt/drivers/plan_driver.h"
#include "widgets/common/theme.h"
#include "widgets/plots/confusion_plot.h"

#include <QComboBox>
#include <QLineEdit>
#include <QPlainTextEdit>

namespace moduscope::test {
namespace {

/// The pictures of the other guides, of the tutorial's model once it has its tuned weights.
void photographTheOtherGuides(PlanDriver& ui)
{
    ui.press(Qt::Key_F5);
    ui.plot().setFocus();
    ui.clickCell("confusions", 0);
    ui.clickSample(0);
    ui.use("gradCam");
    ui.photograph("evaluate");
    ui.use("gradCam");

    ui.press(Qt::CTRL | Qt::Key_1);
    ui.clickRow("act1");
    ui.photograph("explore");

    ui.clickRow("layer3");
    ui.chooseFromMenu("Transform", "Prune weights");
    ui.photograph("transform");
    ui.clickInDialog("Cancel");

    setTheme(Theme::Dark);
    ui.showPanel("Dataflow");
    ui.clickRow("layer2");
    ui.use("flowOpen");
    ui.use("flowOpen");
    ui.pick("flowColours", 1);
    ui.photograph("dataflow");
    setTheme(Theme::Light);
}

double percentIn(const QString& cell)
{
    return cell.chopped(1).toDouble();
}

} // namespace

/// docs/guides/fine-tune-on-new-classes.md, step by step. It downloads ResNet-18, and prints the
/// page's figures.
class TutorialTest : public QObject {
    Q_OBJECT
private slots:
    void fromAPretrainedModelToAPlan()
    {
        PlanDriver ui({});
        setTheme(Theme::Light);
        ui.photograph("start");
        ui.chooseFromMenu("File", "Import");
        ui.type("name", "timm:resnet18.a1_in1k");
        ui.type("output", ui.folder.filePath("resnet18.pt2"));
        ui.clickInDialog("Import");
        VERIFY_CONTAINS(ui.label("outcome"), "Imported resnet18.pt2.");

        ui.chooseFromMenu("File", "Open image folder");
        ui.answerFileDialog(fixture("fashion"));
        QCOMPARE(ui.label("outcome"), "Opened 2,000 samples.");

        ui.showPanel("Probes");
        ui.probe();
        for (int column = 0; column < 7; ++column)
            qInfo().noquote() << ui.cells("cutTable", column).join(" | ");
        qInfo().noquote() << ui.label("suggestion");
        ui.use("applySuggestion");
        ui.use("newHead");
        ui.photograph("freeze");
        QCOMPARE(ui.ticks({"conv1", "layer3", "layer4", "fc"}), "--xx");
        const double lastProbe = percentIn(ui.cells("cutTable", 1).back());

        ui.showPanel("Trials");
        ui.pick("trialScope", 1);
        ui.use("startTrial");
        ui.pick("trialScope", 0);
        ui.use("startTrial");
        for (int column = 0; column < 4; ++column)
            qInfo().noquote() << ui.cells("trialTable", column).join(" | ");
        ui.photograph("trials");
        const QStringList accuracies = ui.cells("trialTable", 1);
        QCOMPARE(accuracies.size(), 2);
        QVERIFY(percentIn(accuracies[0]) > 60);
        QVERIFY(percentIn(accuracies[1]) > std::max(percentIn(accuracies[0]), lastProbe - 1));

        ui.use("compareTrials");
        const RunComparison& comparison = ui.workspace.baseline.result()->comparison;
        QCOMPARE(comparison.pairedCount, 502);
        qInfo().noquote() << comparison.verdict.c_str();
        ui.photograph("compare");

        ui.showPanel("Probes");
        ui.use("keepTrial");
        ui.chooseFromMenu("File", "Export");
        ui.click("safetensors");
        ui.type("target", ui.folder.filePath("out"));
        ui.click("wantsPlan");
        ui.type("plan", ui.folder.filePath("plan"));
        ui.clickInDialog("Export");
        qInfo().noquote() << ui.label("outcome");
        QCOMPARE(objectionsOfPython("confirm_tutorial", ui.folder.path()), "");
        photographTheOtherGuides(ui);
    }

    /// docs/guides/read-a-language-model.md. It downloads SmolLM2-135M.
    void aPromptAndItsLens()
    {
        PlanDriver ui({});
        ui.chooseFromMenu("File", "Import");
        ui.type("name", "hf:HuggingFaceTB/SmolLM2-135M");
        ui.type("output", ui.folder.filePath("SmolLM2-135M.pt2"));
        ui.clickInDialog("Import");
        ui.showPanel("Lens");
        QTest::keyClicks(&ui.reach<QPlainTextEdit>("prompt"), "The Eiffel Tower is in the city of");
        QTRY_VERIFY(ui.workspace.data.prompt().text.ends_with("of"));
        ui.wait();
        QCOMPARE(ui.cells("nextTokens", 0).at(0), "␣Paris");
        ui.clickCell("lens", 27);
        ui.photograph("language");
    }
};

const bool tutorialRegistered = registerSuite<TutorialTest>("tutorial");

} // namespace moduscope::test

#include "tutorial_test.moc"
