#include "model/document/convert.h"
#include "tests/qt/drivers/project_driver.h"
#include "widgets/common/banner.h"

#include <QMessageBox>
#include <QSignalSpy>

namespace moduscope::test {

/// That no work is lost without a question, and none is done twice.
class UnsavedTest : public QObject {
    Q_OBJECT

    std::unique_ptr<ProjectDriver> m_ui;

    QString model() const { return m_ui->folder.filePath("pt2.pt2"); }

    /// Empty if nothing is asked.
    static QString question()
    {
        const auto* box = qobject_cast<QMessageBox*>(WindowDriver::dialog());
        return box != nullptr ? box->text() : QString();
    }

    void replaceModelBy(const QString& path) const
    {
        QFile::remove(model());
        copyAll(path, model());
        if (!QTest::qWaitFor(
                [this] {
                    return m_ui->canUse("reloadModel")
                        && m_ui->find<QWidget>("reloadModel").isVisible();
                },
                60'000))
            fail("reloading was not offered");
        m_ui->wait();
    }

    void verifyResults() const
    {
        const Workspace& workspace = m_ui->workspace;
        QVERIFY(workspace.studies.prober.result());
        QVERIFY(workspace.studies.sweeper.result());
        QCOMPARE(workspace.studies.tuner.trials().size(), 1);
    }

private slots:
    void init()
    {
        m_ui = std::make_unique<ProjectDriver>();
        m_ui->openCopies({"pt2.pt2", "data.npz"}, m_ui->folder.path());
    }

    void cleanup() { m_ui.reset(); }

    void openingAndQuittingAskAboutResultsAndReloadingKeepsThem()
    {
        ProjectDriver& ui = *m_ui;
        ui.gatherStudies();
        const auto refuse = [&] {
            VERIFY_CONTAINS(question(), "the layer probes, the weights of 1 trial and the sweep");
            ui.clickInDialog("Cancel");
            verifyResults();
        };
        ui.drop({fixture("traced.pt")});
        refuse();
        ui.press(Qt::CTRL | Qt::Key_Q);
        refuse();
        QVERIFY(ui.window.isVisible());
        replaceModelBy(fixture("shades.pt2"));
        ui.use("reloadModel");
        QCOMPARE(question(), "");
        verifyResults();
        QCOMPARE(ui.workspace.studies.prober.state(), Prober::State::OutOfDate);
        QVERIFY(!ui.canUse("keepTrial"));
    }

    void quittingAsksAboutRunsUntilAProjectHasThem()
    {
        ProjectDriver& ui = *m_ui;
        ui.press(Qt::Key_F5);
        ui.press(Qt::CTRL | Qt::Key_Q);
        QCOMPARE(question(), "This discards 1 run.");
        ui.clickInDialog("Save project");
        ui.answerFileDialog(ui.folder.filePath("p.moduscope"));
        QVERIFY(!ui.window.isVisible());
    }

    void aRunningJobIsNotDroppedUnasked()
    {
        ProjectDriver& ui = *m_ui;
        ui.showPanel("Trials");
        ui.startEndlessTrial();
        QVERIFY(!ui.window.close());
        VERIFY_CONTAINS(question(), "the trial under way");
        QTest::keyClick(WindowDriver::dialog(), Qt::Key_Escape);
        QVERIFY(ui.workspace.studies.tuner.isRunning());
        ui.use("cancel");
    }

    void reloadingAnUnchangedFileDiscardsNothing()
    {
        ProjectDriver& ui = *m_ui;
        ui.gatherStudies();
        const Snapshot before = ui.workspace.document.network();
        replaceModelBy(fixture("pt2.pt2"));
        ui.use("reloadModel");
        QCOMPARE(question(), "");
        QCOMPARE(ui.offer("sourceBar"), "");
        ui.press(Qt::CTRL | Qt::Key_R);
        QCOMPARE(ui.label("outcome"), "The file has the model that is open.");
        QCOMPARE(ui.workspace.document.network(), before);
        verifyResults();
    }

    void anExportThatLosesEditsDoesNotSaveThem()
    {
        ProjectDriver& ui = *m_ui;
        const auto exportAs = [&ui](const QString& format) {
            ui.press(Qt::CTRL | Qt::Key_E);
            ui.click(format);
            ui.answerExportDialog(ui.folder.filePath("out"));
        };
        ui.chooseFromMenu("Transform", "Replace activation");
        ui.clickInDialog("Apply");
        exportAs("checkpoint");
        QVERIFY(QFile::exists(ui.folder.filePath("out.pth")));
        QVERIFY(ui.window.isWindowModified());
        ui.press(QKeySequence::Undo);
        ui.scale("fc", "2");
        exportAs("safetensors");
        QVERIFY(!ui.window.isWindowModified());
    }

    void editsAreNeverAppliedTwice()
    {
        ProjectDriver& ui = *m_ui;
        const auto bias = [&ui] {
            return ui.workspace.document.network()->tensor("fc.bias").value.toFloats();
        };
        ui.scale("fc", "2");
        const std::vector<float> doubled = bias();
        ui.press(Qt::CTRL | Qt::Key_E);
        ui.answerExportDialog(model());
        VERIFY_CONTAINS(WindowDriver::dialog()->findChild<Banner*>()->text(),
                        "was opened from this file");
        QCOMPARE(bytesIn(model()), bytesIn(fixture("pt2.pt2")));

        // Nor when another program puts the export in the place of its source.
        ui.answerExportDialog(ui.folder.filePath("out.pt2"));
        replaceModelBy(ui.folder.filePath("out.pt2"));
        ui.use("reloadModel");
        QCOMPARE(ui.offer("sourceBar"), "");
        QCOMPARE(bias(), doubled);
    }

    void aLongRecipeIsOneChange()
    {
        ProjectDriver& ui = *m_ui;
        const QStringList steps(1000, R"({"op": "scale", "select": "fc", "factor": -1})");
        const QSignalSpy edits(&ui.workspace.document, &Document::edited);
        ui.drop({ui.write("long.json",
                          (R"({"version": 1, "steps": [)" + steps.join(',') + "]}").toUtf8())});
        QCOMPARE(ui.workspace.document.history().captions().size(), 1000);
        QCOMPARE(edits.count(), 1);
    }
};

const bool unsavedRegistered = registerSuite<UnsavedTest>("unsaved");

} // namespace moduscope::test

#include "unsaved_test.moc"
