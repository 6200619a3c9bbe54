#include "model/document/convert.h"
#include "tests/qt/drivers/project_driver.h"

#include <QDirIterator>
#include <QProcess>

namespace moduscope::test {
namespace {

QStringList autosaves()
{
    QStringList files;
    const QDir home(ScratchFolder::home());
    for (const QString& folder : home.entryList({"window-*"}, QDir::Dirs)) {
        if (const QString file = folder + '/' + Autosaver::fileName; home.exists(file))
            files.append(home.filePath(file));
    }
    return files;
}

/// As the program's start does.
QString offerTo(ProjectDriver& ui)
{
    ui.workspace.recovery.search();
    ui.wait();
    return ui.offer("recoveryBar");
}

} // namespace

/// Crashes, and files that change under the window.
class RecoveryTest : public QObject {
    Q_OBJECT
private slots:
    void init() { QVERIFY(QDir(ScratchFolder::home()).removeRecursively()); }

    void editsOutliveAKill()
    {
        ProjectDriver ui;
        QProcess program;
        program.start(QCoreApplication::applicationDirPath() + "/moduscope",
                      {fixture("pt2.pt2"), "--recipe",
                       ui.write("r.json", R"({"steps": [{"op": "freeze", "select": "stem"}]})")});
        QTRY_COMPARE_WITH_TIMEOUT(autosaves().size(), 1, 60'000);
        QCOMPARE(offerTo(ui), ""); // it is still running
        program.kill();
        QVERIFY(program.waitForFinished());

        VERIFY_CONTAINS(offerTo(ui), "pt2.pt2, with 1 step.");
        ProjectDriver second;
        QCOMPARE(offerTo(second), "");
        ui.wait();
        ui.use("restoreWork");
        QCOMPARE(ui.steps(), "freeze stem");
        QCOMPARE(ui.offer("recoveryBar"), "");
        QVERIFY(ui.window.isWindowModified());
        ui.waitForAutosave();
        QCOMPARE(autosaves(),
                 QStringList{fromPath(ui.workspace.scratch.path() / Autosaver::fileName)});
    }

    void tunedWeightsRunsAndPinsOutliveTwoCrashes()
    {
        const QTemporaryDir folder;
        QStringList contents;
        {
            ProjectDriver ui;
            ui.openCopies({"pt2.pt2", "data.npz"}, folder.path());
            ui.saveAs(folder.filePath("p.moduscope"));
            ui.press(Qt::Key_F5);
            ui.keepTrial();
            ui.pin("fc");
            contents = ui.contents();
            ui.leaveAsAfterACrash();
        }
        for (int crash = 0; crash < 2; ++crash) {
            ProjectDriver ui;
            VERIFY_CONTAINS(offerTo(ui), "p.moduscope, with 1 step and 2 runs");
            ui.use("restoreWork");
            QCOMPARE(ui.contents(), contents);
            QCOMPARE(ui.workspace.project.path(), folder.filePath("p.moduscope"));
            ui.leaveAsAfterACrash();
        }
        QCOMPARE(autosaves().size(), 1);
    }

    void studiesWithoutAnEditOutliveACrash()
    {
        const QTemporaryDir folder;
        QStringList studies;
        {
            ProjectDriver ui;
            ui.openCopies({"pt2.pt2", "data.npz"}, folder.path());
            ui.gatherStudies();
            studies = ui.studies();
            ui.leaveAsAfterACrash();
        }
        ProjectDriver ui;
        QVERIFY(!offerTo(ui).isEmpty());
        ui.use("restoreWork");
        QCOMPARE(ui.studies(), studies);
        ui.use("keepTrial");
        QCOMPARE(ui.workspace.document.recipe().size(), size_t{1});
    }

    void anOfferStandsUntilItIsAnswered()
    {
        const QTemporaryDir folder;
        {
            ProjectDriver ui;
            ui.openCopies({"pt2.pt2"}, folder.path());
            ui.clickCheckBox("fc");
            ui.leaveAsAfterACrash();
        }
        QVERIFY(QFile::remove(folder.filePath("pt2.pt2")));
        {
            ProjectDriver ui;
            QVERIFY(!offerTo(ui).isEmpty());
            ui.use("restoreWork");
            ui.clickInDialog("Cancel");
            ui.use("restoreLater");
        }
        ProjectDriver ui;
        QVERIFY(!offerTo(ui).isEmpty());
        ui.use("discardWork");
        QCOMPARE(ui.offer("recoveryBar"), "");
        QCOMPARE(autosaves(), QStringList());
    }

    void nothingIsLeftOfWhatWasSavedUndoneOrDiscarded()
    {
        {
            ProjectDriver ui;
            ui.open(fixture("pt2.pt2"));
            const auto count = [&ui] {
                ui.waitForAutosave();
                return autosaves().size();
            };
            ui.clickCheckBox("fc");
            QCOMPARE(count(), 1);
            ui.press(QKeySequence::Undo);
            QCOMPARE(count(), 0);
            ui.clickCheckBox("stem");
            QCOMPARE(count(), 1);
            ui.saveAs(ui.folder.filePath("p.moduscope"));
            QCOMPARE(count(), 0);
            ui.clickCheckBox("fc");
            QCOMPARE(count(), 1);
            ui.press(Qt::CTRL | Qt::Key_Q);
            ui.clickInDialog("Discard changes");
        }
        QVERIFY(QDir(ScratchFolder::home()).isEmpty());
    }

    void aMappedFileThatShrinksCanBeReloadedWithItsEdits()
    {
        ProjectDriver ui;
        ui.openCopies({"winding.safetensors"}, ui.folder.path());
        const QString model = ui.folder.filePath("winding.safetensors");
        ui.clickCheckBox("late");
        const QStringList contents = ui.contents();
        QVERIFY(QFile::resize(model, 0));
        QTRY_VERIFY_WITH_TIMEOUT(ui.offer("sourceBar").contains("can no longer be read"), 60'000);
        ui.clickRow("norm");
        ui.use("reloadModel");
        VERIFY_CONTAINS(ui.banner(), "winding.safetensors");
        ui.saveAs(ui.folder.filePath("p.moduscope"));
        QVERIFY(!ui.window.isWindowModified());

        copyAll(fixture("winding.safetensors"), model);
        ui.use("reloadModel");
        QCOMPARE(ui.offer("sourceBar"), "");
        QCOMPARE(ui.contents(), contents);
    }

    void aFileThatVanishesCanStillBeExported()
    {
        ProjectDriver ui;
        ui.openCopies({"winding.safetensors"}, ui.folder.path());
        QVERIFY(QFile::remove(ui.folder.filePath("winding.safetensors")));
        QTRY_VERIFY_WITH_TIMEOUT(ui.offer("sourceBar").contains("moved or deleted"), 60'000);
        ui.press(Qt::CTRL | Qt::Key_E);
        ui.answerExportDialog(ui.folder.filePath("rescued"));
        VERIFY_CONTAINS(ui.label("outcome"), "Exported rescued");
    }
};

const bool recoveryRegistered = registerSuite<RecoveryTest>("recovery");

} // namespace moduscope::test

#include "recovery_test.moc"
