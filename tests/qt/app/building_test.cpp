#include "model/document/convert.h"
#include "model/import/python.h"
#include "tests/qt/drivers/review_driver.h"
#include "tests/qt/support.h"
#include "widgets/shell/workbench.h"

#include <QAbstractButton>
#include <QDialog>
#include <QJsonArray>
#include <QTest>
#include <QTreeWidget>

namespace moduscope::test {

/// Files of weights that become models in the window. All of it shares one Python.
class BuildingTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_cache;

    static void verifyMatrix(const ReviewDriver& ui, const QString& key)
    {
        QVERIFY2(ui.workspace.evaluator.result() != nullptr, qPrintable(ui.banner()));
        const ConfusionMatrix& matrix = ui.workspace.evaluator.result()->evaluation.matrix;
        QJsonArray counts;
        for (size_t cell = 0; cell < matrix.size() * matrix.size(); ++cell)
            counts.append(qint64(matrix.at(cell / matrix.size(), cell % matrix.size())));
        QCOMPARE(counts, expectedByPython(key));
    }

private slots:
    void initTestCase() { qputenv("XDG_CACHE_HOME", QFile::encodeName(m_cache.path())); }

    void theTreeIsUsableWhileTheGraphIsBuilt()
    {
        ReviewDriver ui;
        ui.workspace.open({fixture("best.pth")});
        const Document& document = ui.workspace.document;
        QTRY_VERIFY(document.network() && ui.workspace.jobs.activity());
        QVERIFY(ui.workspace.builder.isRunning() && !document.network()->hasProgram());
        ui.clickCheckBox("module.conv1"); // which waits for the build too
        QVERIFY2(document.network()->isRunnable(), qPrintable(ui.banner()));
        QCOMPARE(ui.ticks({"conv1", "fc"}), "-x");
        ui.press(QKeySequence::Undo);
        QCOMPARE(ui.ticks({"conv1", "fc"}), "xx");
    }

    void aDroppedCheckpointAndFolderGivePythonsMatrix()
    {
        ReviewDriver ui;
        QVERIFY(QFile::copy(fixture("best.pth"), ui.folder.filePath("best.pth")));
        ui.drop({ui.folder.filePath("best.pth"), fixture("stripes")});
        verifyMatrix(ui, "stripes");

        ui.workspace.project.save(ui.folder.filePath("p.moduscope"));
        ui.wait();
        ReviewDriver other;
        other.open(ui.folder.filePath("p.moduscope"));
        verifyMatrix(other, "stripes");
        QCOMPARE(other.banner(), "");
        QCOMPARE(other.workspace.evaluator.whyStale(*other.workspace.evaluator.result()), "");
        QVERIFY(other.workspace.project.unsavedWork().isEmpty());

        // As training does to its best checkpoint.
        QVERIFY(QFile::resize(ui.folder.filePath("best.pth"), 1000));
        other.clickRow("layer1");
        other.workspace.evaluator.setExact(true);
        other.press(Qt::Key_F5);
        VERIFY_CONTAINS(other.banner(), "has changed since it was opened");
    }

    void theRunsOfALiveModelAreWork()
    {
        ReviewDriver ui;
        Workspace::Request request{.model = ui.folder.filePath("model.pt2"),
                                   .data = ui.folder.filePath("data.npz"),
                                   .evaluate = true};
        const Workspace::Request demo = ui.workspace.demo();
        QVERIFY(QFile::copy(demo.model, request.model) && QFile::copy(demo.data, request.data));
        ui.workspace.takeOver(request);
        ui.workspace.open(request);
        ui.wait();
        QCOMPARE(ui.workspace.project.unsavedWork().results, QStringList{"1 run"});
    }

    void anEmptyPanelOffersToDownloadAnAdaptersBase()
    {
        ReviewDriver ui;
        QVERIFY(QFile::copy(fixture("own.pth"), ui.folder.filePath("adapter_model.bin")));
        QFile config(ui.folder.filePath("adapter_config.json"));
        QVERIFY(config.open(QIODevice::WriteOnly));
        config.write("{\"base_model_name_or_path\": \"nobody/nothing\"}");
        config.close();
        ui.open(ui.folder.filePath("adapter_model.bin"));
        const auto buttons = ui.window.workbench().dock("sample").findChildren<QAbstractButton*>();
        QVERIFY(std::ranges::any_of(buttons, [](const QAbstractButton* button) {
            return button->isVisible() && button->text() == "Download nobody/nothing";
        }));
    }

    void aClassIsPickedFromItsFile()
    {
        ReviewDriver ui;
        ui.drop({fixture("own.pth"), fixture("own.npz")});
        VERIFY_CONTAINS(ui.banner(), "File > Choose the architecture");
        ui.chooseFromMenu("File", "Choose the architecture");
        ui.click("ownCode");
        ui.answerFileDialog(fixture("own.py"));
        const auto& models = ui.find<QTreeWidget>("modelsInCode");
        QCOMPARE(models.topLevelItemCount(), 2);
        VERIFY_CONTAINS(models.topLevelItem(0)->text(1), "do not fit");
        QCOMPARE(models.currentItem()->text(1), "fit with num_classes=3");
        ui.clickInDialog("Build");
        verifyMatrix(ui, "own");
    }

    void theHelperCanBeCancelledAndComesBackAfterDying()
    {
        const QTemporaryDir folder;
        const Network weights = openFixture("own.pth");
        const auto survey = [&](const QByteArray& code, const Progress& progress) {
            QFile file(folder.filePath("code.py"));
            if (!file.open(QIODevice::WriteOnly) || file.write(code) < 0 || !file.flush())
                fail("cannot write the code");
            surveyCode(weights, toPath(file.fileName()), {}, progress);
        };
        const auto helperId = [&] {
            return errorOf([&] { survey("import os\nraise ValueError(os.getppid())", {}); });
        };
        const QString first = helperId();
        VERIFY_CONTAINS(first, "ValueError");
        VERIFY_CONTAINS(errorOf([&] { survey("import os\nos.abort()", {}); }), "signal 6");
        QCOMPARE(helperId(), first);

        VERIFY_CONTAINS(
            errorOf([&] { survey("import os\nos.kill(os.getppid(), 9)\nos._exit(0)", {}); }),
            "signal 9");
        const std::stop_source stop;
        stop.request_stop();
        QVERIFY_THROWS_EXCEPTION(Cancelled,
                                 survey("import time\ntime.sleep(600)", {stop.get_token()}));
        const QString last = helperId();
        VERIFY_CONTAINS(last, "ValueError");
        QVERIFY(last != first);
    }
};

const bool buildingRegistered = registerSuite<BuildingTest>("building");

} // namespace moduscope::test

#include "building_test.moc"
