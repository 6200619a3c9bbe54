#include "tests/qt/drivers/window_driver.h"
#include "widgets/common/banner.h"

#include <QComboBox>
#include <QDialog>
#include <QLineEdit>
#include <QTest>

namespace moduscope::test {

/// The dialogs that bring in weights and models.
class DialogsTest : public QObject {
    Q_OBJECT
    std::unique_ptr<WindowDriver> m_ui;
    std::unique_ptr<QTemporaryDir> m_folder;

    void type(const char* field, const QString& text) const
    {
        WindowDriver::replaceText(*WindowDriver::dialog()->findChild<QLineEdit*>(field), text);
    }

private slots:
    void init()
    {
        m_ui = std::make_unique<WindowDriver>();
        m_folder = std::make_unique<QTemporaryDir>();
    }

    void cleanup() { m_ui.reset(); }

    void loadWeightsPreviewsMendsAndUndoes()
    {
        WindowDriver& ui = *m_ui;
        ui.open(fixture("pt2.pt2"));
        const Snapshot before = ui.workspace.document.network();
        ui.press(Qt::CTRL | Qt::Key_L);
        ui.answerFileDialog(fixture("stranger.pth"));
        VERIFY_CONTAINS(ui.label("keySummary"), "14 matched, 2 missing, 2 unexpected, 2 misshapen");
        QCOMPARE(ui.cells("keys", 1).first(), "module.fc.weight  [9, 4]");
        VERIFY_CONTAINS(errorOf([&] { ui.clickInDialog("Load"); }), "no usable button");

        type("rename", "first=stem");
        QTRY_VERIFY(ui.label("keySummary").startsWith("16 matched, 0 missing"));
        ui.clickInDialog("Skip what does not match");
        QTRY_VERIFY(ui.label("keySummary").contains("0 misshapen, 2 skipped"));
        ui.clickInDialog("Load");
        QCOMPARE(ui.label("outcome"),
                 "Loaded 16 tensors from stranger.pth, and skipped 2. The prefix 'module.' was "
                 "stripped from the file's keys.");
        const Snapshot after = ui.workspace.document.network();
        QVERIFY(
            after->tensor("stem.bias")
                .value.identicalTo(openFixture("stranger.pth").tensor("module.first.bias").value));
        QVERIFY(after->tensor("fc.bias").value.sharesMemoryWith(before->tensor("fc.bias").value));

        const Recipe recipe = ui.workspace.document.recipe();
        VERIFY_CONTAINS(QString::fromStdString(recipeText(recipe)), R"("first": "stem")");
        QVERIFY(parseRecipe(recipeText(recipe)) == recipe);
        ui.press(QKeySequence::Undo);
        QCOMPARE(ui.workspace.document.network(), before);
    }

    void closingLoadWeightsDuringItsPreviewIsHarmless()
    {
        m_ui->open(fixture("pt2.pt2"));
        m_ui->press(Qt::CTRL | Qt::Key_L);
        m_ui->answerFileDialog(fixture("stranger.pth"));
        type("path", fixture("traced.pt"));
        QTRY_VERIFY_WITH_TIMEOUT(!m_ui->label("keySummary").startsWith("14"), 5000);
        m_ui->clickInDialog("Cancel");
        QCOMPARE(m_ui->workspace.document.undoStack().count(), 0);
    }

    void importIsOfferedTheOpenWeights()
    {
        WindowDriver& ui = *m_ui;
        ui.open(fixture("training.ckpt"));
        ui.showPanel("Activations");
        VERIFY_CONTAINS(ui.label("activationsNeed"), "only weights");
        ui.chooseFromMenu("File", "Import");
        QCOMPARE(ui.find<QLineEdit>("weights").text(), fixture("training.ckpt"));
        const QString nets =
            QFileInfo(qEnvironmentVariable("MODUSCOPE_HELPER")).dir().filePath("nets.py");
        type("name", nets + ":Twins");
        type("inputShapes", "1,3,8,8");
        type("output", m_folder->filePath("twins.pt2"));

        type("python", "no-such-python");
        ui.clickInDialog("Import");
        VERIFY_CONTAINS(WindowDriver::dialog()->findChild<Banner*>()->text(), "no-such-python");
        type("python", "");
        ui.clickInDialog("Import");
        VERIFY_CONTAINS(ui.label("outcome"), "Imported twins.pt2. It gives the original's outputs");
        VERIFY_CONTAINS(ui.label("outputSummary"), "float32[1, 5]");
        QVERIFY(ui.workspace.document.network()
                    ->tensor("fc.weight")
                    .value.identicalTo(openFixture("pt2.pt2").tensor("fc.weight").value));
    }

    void importShowsProgressAndCancels()
    {
        WindowDriver& ui = *m_ui;
        ui.press(Qt::CTRL | Qt::Key_I);
        type("name", "hf:a/b");
        QCOMPARE(ui.find<QComboBox>("source").currentText(), "Hugging Face");
        type("name", fixture("sleepy.py") + ":Net");
        type("output", m_folder->filePath("never.pt2"));
        QTest::keyClick(WindowDriver::dialog(), Qt::Key_Return);
        QTRY_COMPARE_WITH_TIMEOUT(ui.label("stage"), "Loading the model…", 60'000);
        ui.clickInDialog("Cancel");
        QCOMPARE(ui.label("stage"), "The import was cancelled.");
        QVERIFY(QDir(m_folder->path()).isEmpty(QDir::Files | QDir::Hidden));
        ui.clickInDialog("Cancel");
        QVERIFY(WindowDriver::dialog() == nullptr);
    }
};

const bool dialogsRegistered = registerSuite<DialogsTest>("dialogs");

} // namespace moduscope::test

#include "dialogs_test.moc"
