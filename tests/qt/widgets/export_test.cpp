#include "model/document/convert.h"
#include "model/transforms/transform.h"
#include "tests/qt/drivers/window_driver.h"
#include "tests/qt/support.h"
#include "widgets/common/banner.h"

#include <QDialog>
#include <QLineEdit>
#include <QTemporaryDir>
#include <QTest>

namespace moduscope::test {

/// The export dialog, and the steps that change the tree, made in the window.
class ExportTest : public QObject {
    Q_OBJECT

    std::unique_ptr<WindowDriver> m_ui;
    std::unique_ptr<QTemporaryDir> m_folder;

    void type(const char* field, const QString& text) const
    {
        WindowDriver::replaceText(m_ui->find<QLineEdit>(field), text);
    }
    static QString notice() { return WindowDriver::dialog()->findChild<Banner*>()->text(); }

    void transform(const QString& title, const std::vector<std::pair<const char*, QString>>& fields)
    {
        m_ui->chooseFromMenu("Transform", title);
        for (const auto& [name, text] : fields)
            type(name, text);
        m_ui->clickInDialog("Apply");
    }

private slots:
    void init()
    {
        m_ui = std::make_unique<WindowDriver>();
        m_folder = std::make_unique<QTemporaryDir>();
    }

    void cleanup() { m_ui.reset(); }

    void headAndAdaptersReachTheTrainingScript_data() { addFormatRows(); }
    void headAndAdaptersReachTheTrainingScript()
    {
        QFETCH(QString, file);
        WindowDriver& ui = *m_ui;
        ui.open(fixture(file));
        ui.clickCheckBox("blocks.0");
        ui.clickRow("fc");
        transform("New head", {{"classes", "3"}});
        VERIFY_CONTAINS(ui.label("outcome"), "for 3 classes instead of 5");
        QCOMPARE(ui.cells("tensors", 1), QStringList({"[3, 4]", "[3]"}));
        transform("Add LoRA adapters", {{"select", "blocks.1"}, {"rank", "2"}});
        QCOMPARE(ui.ticks({"blocks.1.conv", "blocks.1.conv.lora_A"}), "~x");

        ui.chooseFromMenu("File", "Export");
        ui.click("safetensors");
        QVERIFY(ui.find<QLineEdit>("target").text().endsWith("-edited.safetensors"));
        type("target", m_folder->filePath("out"));
        ui.click("wantsPlan");
        type("plan", m_folder->filePath("plan"));
        QTest::keyClick(&ui.find<QLineEdit>("plan"), Qt::Key_Return);
        ui.wait();
        VERIFY_CONTAINS(ui.label("outcome"),
                        "Exported out.safetensors, plan.py and plan.weights.pth");
        QCOMPARE(objectionsOfPython("confirm_plan", m_folder->path()), "");
        ui.chooseFromMenu("File", "Export");
        ui.clickInDialog("Export");
        VERIFY_CONTAINS(notice(), "would replace out.safetensors, plan.py, plan.weights.pth");
    }

    void classFoldersFollowANewHead()
    {
        m_ui->open(fixture("named.pt2"));
        m_ui->drop({fixture("images")});
        const auto firstLabel = [&] { return m_ui->workspace.data.dataset()->labels().front(); };
        QCOMPARE(firstLabel(), 4);
        transform("New head", {{"classes", "6"}});
        QCOMPARE(firstLabel(), 0);
        m_ui->press(QKeySequence::Undo);
        QCOMPARE(firstLabel(), 4);
    }

    void saysWhatIsKeptAndLost()
    {
        m_ui->open(fixture("tied.pt2"));
        m_ui->chooseFromMenu("File", "Export");
        VERIFY_CONTAINS(m_ui->label("pt2Notes"),
                        "Keeps the forward pass with all edits; weights; requires_grad; ties.");
        VERIFY_CONTAINS(m_ui->label("checkpointNotes"),
                        "; ties.\nLoses the forward pass; the frozen state");
        VERIFY_CONTAINS(m_ui->label("safetensorsNotes"), "ties, as each name gets a copy");
        QVERIFY(!m_ui->label("planNote").contains("cannot"));
        m_ui->clickInDialog("Cancel");

        m_ui->open(fixture("traced.pt"));
        transform("Replace activation", {});
        m_ui->chooseFromMenu("File", "Export");
        VERIFY_CONTAINS(m_ui->label("checkpointNotes"), "the forward pass, and the edits to it");
        VERIFY_CONTAINS(m_ui->label("planNote"), "cannot replace or bypass a functional call");
    }

    void asksBeforeReplacingAndKeepsWhatWasTyped()
    {
        m_ui->open(fixture("pt2.pt2"));
        const QString target = m_folder->filePath("<b>old.pth");
        QVERIFY(QFile::copy(fixture("wide.pth"), target));
        m_ui->chooseFromMenu("File", "Export");
        type("target", m_folder->filePath("nowhere/new.pt2"));
        m_ui->clickInDialog("Export");
        VERIFY_CONTAINS(notice(), "There is no folder");

        m_ui->click("targetBrowse");
        m_ui->answerFileDialog(target);
        m_ui->clickInDialog("Export");
        VERIFY_CONTAINS(notice(), "This would replace <b>old.pth.");
        QCOMPARE(QFileInfo(target).size(), QFileInfo(fixture("wide.pth")).size());
        m_ui->clickInDialog("Replace");
        m_ui->open(target);
        QVERIFY(m_ui->row("stem").isValid());
    }

    void aSavedRecipeTakesItsTensorsAlong()
    {
        const QTemporaryDir elsewhere;
        QVERIFY(QFile::copy(fixture("sick.pth"), elsewhere.filePath("tuned.pth")));
        m_ui->open(fixture("pt2.pt2"));
        transform("Set tensors", {{"select", "fc"}, {"path", elsewhere.filePath("tuned.pth")}});
        m_ui->chooseFromMenu("File", "Save recipe");
        m_ui->answerFileDialog(m_folder->filePath("steps.json"));
        QVERIFY(QFile::remove(elsewhere.filePath("tuned.pth")));

        const QString moved = elsewhere.filePath("moved");
        QVERIFY(QDir().rename(m_folder->path(), moved));
        const Step step = loadRecipe(toPath(moved + "/steps.json")).at(0);
        QCOMPARE(std::get<std::string>(step.options.at("sha256")).size(), size_t{64});
        QVERIFY(applyStep(openFixture("scripted.pt"), step)
                    .network.tensor("fc.weight")
                    .value.identicalTo(openFixture("sick.pth").tensor("fc.weight").value));
    }
};

const bool exportRegistered = registerSuite<ExportTest>("export");

} // namespace moduscope::test

#include "export_test.moc"
