#include "model/document/convert.h"
#include "model/eval/imported/prediction_files.h"
#include "model/project/project_json.h"
#include "model/project/run_file.h"
#include "tests/qt/drivers/project_driver.h"
#include "widgets/plots/confusion_plot.h"

#include <QListWidget>
#include <QMenu>
#include <QMenuBar>
#include <QScopeGuard>

#include <sys/resource.h>

#include <csignal>

namespace moduscope::test {

/// Project files, and the list of recent ones.
class ProjectTest : public QObject {
    Q_OBJECT

    std::unique_ptr<QTemporaryDir> m_folder;

    QString at(const QString& name) const { return m_folder->filePath(name); }

    /// Saves a/p.moduscope, which has a run on either side of a step. Gives its contents.
    QStringList saveUsualProject(const QString& model = "pt2.pt2")
    {
        ProjectDriver ui;
        ui.openCopies({model, "data.npz"}, at("a"));
        ui.clickCheckBox("stem");
        ui.press(Qt::Key_F5);
        ui.scale("fc", "-1");
        ui.press(Qt::Key_F5);
        ui.pin("blocks.0");
        ui.press(QKeySequence::Save);
        ui.answerFileDialog(at("a/p"));
        if (ui.window.isWindowModified())
            fail("it is not saved: ", ui.banner().toStdString());
        return ui.contents();
    }

private slots:
    void init() { m_folder = std::make_unique<QTemporaryDir>(); }

    void movesWithItsModel_data() { addFormatRows(); }
    void movesWithItsModel()
    {
        QFETCH(QString, file);
        const QStringList saved = saveUsualProject(file);
        QVERIFY(QDir().rename(at("a"), at("<b>é & co")));
        ProjectDriver ui;
        ui.open(at("<b>é & co/p.moduscope"));
        QCOMPARE(ui.banner(), "");
        QCOMPARE(ui.contents(), saved);
        QVERIFY(saved.contains("blocks.0"));
        QCOMPARE(ui.standing(), QStringList({"the model has changed", "current"}));
        QCOMPARE(ui.window.windowTitle(), "p.moduscope[*] – Moduscope");
        QVERIFY(!ui.window.isWindowModified());

        ui.press(QKeySequence::Undo);
        QCOMPARE(ui.standing(), QStringList({"current", "the model has changed"}));
        QVERIFY(ui.window.isWindowModified());
        ui.press(Qt::CTRL | Qt::Key_Y);
        QVERIFY(!ui.window.isWindowModified());
        ui.press(Qt::Key_F5);
        QCOMPARE(ui.workspace.evaluator.result()->number, 3);
        ui.press(Qt::CTRL | Qt::Key_Q); // a run is a change, once there is a project
        ui.clickInDialog("Save project");
        QVERIFY(!ui.window.isVisible());
        QCOMPARE(skimProject(toPath(at("<b>é & co/p.moduscope"))).runs.size(), size_t{3});
    }

    void movesWithoutItsModel()
    {
        const QStringList saved = saveUsualProject();
        QVERIFY(QFile::rename(at("a/p.moduscope"), at("renamed")));
        ProjectDriver ui;
        ui.drop({at("renamed")});
        QCOMPARE(ui.contents(), saved);
    }

    void keepsEveryKindOfRunAndSetting()
    {
        ProjectDriver ui;
        ui.drop({ui.write("p.csv",
                          "true,pred,confidence,source\n=a,b,0.5,x\nb,b,,<i>y\n-100,b,1,z\n")});
        ui.openCopies({"pixels.pt", "pixels.npz"}, at("a"));
        ui.press(Qt::Key_F5);
        ui.openCopies({"tagger.pt2"}, at("a"));
        const LabelMap map{{{"person", "PER"}, {"city", "LOC"}, {"town", "LOC"}}};
        ui.workspace.data.open(fixture("tags.conll"), {.labelMap = map, .maxLength = 12});
        ui.wait();
        ui.press(Qt::Key_F5);
        ui.workspace.data.setRunOptions({.precision = Precision::BFloat16});
        ui.workspace.evaluator.setExact(true);
        ui.saveAs(at("a/p.moduscope"));
        const std::vector<RunPtr>& runs = ui.workspace.evaluator.runs();
        QCOMPARE(runs.size(), size_t{3});
        QVERIFY(!runs[1]->evaluation.hits.empty() && runs[2]->evaluation.entities);

        ProjectDriver other;
        other.open(at("a/p.moduscope"));
        // The pixels are of a model that is not open, and so are no longer at hand.
        const QRegularExpression pixels("^(Run 2.*)data of look 1",
                                        QRegularExpression::DotMatchesEverythingOption);
        QCOMPARE(other.contents(), ui.contents().replaceInStrings(pixels, "\\1no data"));
        for (const RunPtr& run : other.workspace.evaluator.runs()) {
            other.workspace.evaluator.review(run);
            other.showPanel("Matrix");
            other.clickMatrix(0, 0);
            QVERIFY(other.plot().isVisible());
        }
    }

    void takesInTunedWeightsAndTheDemo()
    {
        QStringList saved;
        {
            ProjectDriver ui;
            ui.use("tryDemo");
            ui.keepTrial();
            ui.saveAs(at("p.moduscope"));
            saved = ui.contents();
        }
        for (int round = 0; round < 2; ++round) {
            ProjectDriver ui;
            ui.open(at("p.moduscope"));
            QCOMPARE(ui.contents(), saved);
            QCOMPARE(ui.standing(), QStringList({"the model has changed", "current"}));
            ui.press(QKeySequence::Save);
            QCOMPARE(ui.label("outcome"), "Saved the project p.moduscope.");
        }
        QCOMPARE(QDir(at({})).entryList(QDir::Files | QDir::Hidden), QStringList{"p.moduscope"});
    }

    void keepsProbesTheSweepAndTrials()
    {
        QStringList saved;
        std::vector<float> tuned;
        {
            ProjectDriver ui;
            ui.openCopies({"named.pt2", "colours"}, at("a"));
            ui.probe();
            ui.use("newHead");
            ui.gatherStudies();
            ui.use("keepTrial");
            tuned = ui.workspace.document.network()->tensor("fc.weight").value.toFloats();
            ui.press(QKeySequence::Undo);
            ui.saveAs(at("a/p.moduscope"));
            saved = ui.studies();
        }
        for (int round = 0; round < 2; ++round) {
            ProjectDriver ui;
            ui.open(at("a/p.moduscope"));
            QCOMPARE(ui.studies(), saved);
            QVERIFY(!ui.window.isWindowModified());
            ui.use("keepTrial");
            QCOMPARE(ui.workspace.document.network()->tensor("fc.weight").value.toFloats(), tuned);
            QCOMPARE(ui.workspace.studies.sweeper.state(), Sweeper::State::OutOfDate);
            ui.press(QKeySequence::Undo);
            ui.use("installProbe");
            QCOMPARE(ui.workspace.document.recipe().back().op, "set_tensors");
            ui.press(QKeySequence::Undo);
            ui.press(QKeySequence::Undo);
            ui.press(QKeySequence::Save);
        }

        // With other data they are still there, but no longer hold.
        QVERIFY(
            QFile::remove(QDir(at("a/colours/a")).entryInfoList(QDir::Files).front().filePath()));
        ProjectDriver ui;
        ui.open(at("a/p.moduscope"));
        QCOMPARE(ui.workspace.studies.prober.state(), Prober::State::OutOfDate);
        QCOMPARE(ui.workspace.studies.sweeper.state(), Sweeper::State::OutOfDate);
        QVERIFY(!ui.canUse("installProbe") && !ui.canUse("measureCuts"));
    }

    void keepsTheKeyOfACheckpoint()
    {
        ProjectDriver ui;
        ui.workspace.open({.model = fixture("training.ckpt"), .key = "ema"});
        ui.wait();
        ui.saveAs(at("p.moduscope"));
        ProjectDriver other;
        other.open(at("p.moduscope"));
        QCOMPARE(other.workspace.document.network()->origin().key, "ema");
        QCOMPARE(other.contents(), ui.contents());
    }

    void aModelThatHasMovedCanBeLocated()
    {
        const QStringList saved = saveUsualProject();
        QVERIFY(QFile::rename(at("a/pt2.pt2"), at("pt2.pt2")));
        ProjectDriver ui;
        ui.open(at("a/p.moduscope"));
        VERIFY_CONTAINS(ui.banner(), "no longer at " + at("a/pt2.pt2"));
        ui.clickInDialog("Locate the file");
        ui.answerFileDialog(at("pt2.pt2"));
        QCOMPARE(ui.contents(), saved);
        QVERIFY(ui.window.isWindowModified());
    }

    void whatHasChangedOrGoneCostsAWarningAndNothingElse()
    {
        const QStringList saved = saveUsualProject();
        copyAll(fixture("tied.pt2"), at("a/pt2.pt2"));
        QVERIFY(QFile::rename(at("a/data.npz"), at("data.npz")));
        ProjectDriver ui;
        ui.open(at("a/p.moduscope"));
        for (const char* warning :
             {"pt2.pt2 is not what it was", "Step 1 is switched off", "The data is not open"})
            VERIFY_CONTAINS(ui.banner(), warning);
        QCOMPARE(ui.workspace.document.recipe().size(), size_t{2});
        QCOMPARE(ui.standing(), QStringList(2, "the model has changed"));
        ui.press(QKeySequence::Save);

        copyAll(fixture("pt2.pt2"), at("a/pt2.pt2"));
        QVERIFY(QFile::rename(at("data.npz"), at("a/data.npz")));
        ui.open(at("a/p.moduscope"));
        QCOMPARE(ui.workspace.data.dataset()->size(), 40);
        QCOMPARE(ui.contents().filter("Run "), saved.filter("Run "));
    }

    void aFailedSaveLeavesTheOldFile()
    {
        saveUsualProject();
        const QByteArray old = bytesIn(at("a/p.moduscope"));
        ProjectDriver ui;
        ui.open(at("a/p.moduscope"));
        ui.clickCheckBox("fc");
        {
            rlimit limit{};
            getrlimit(RLIMIT_FSIZE, &limit);
            const auto lift = qScopeGuard([limit] { setrlimit(RLIMIT_FSIZE, &limit); });
            std::signal(SIGXFSZ, SIG_IGN);
            limit.rlim_cur = 1000;
            setrlimit(RLIMIT_FSIZE, &limit);
            ui.press(QKeySequence::Save);
            VERIFY_CONTAINS(ui.banner(), "cannot write there: file too large");
        }
        QCOMPARE(bytesIn(at("a/p.moduscope")), old);
        QVERIFY(ui.window.isWindowModified());
        QCOMPARE(QDir(at("a")).entryList(QDir::Files | QDir::Hidden).size(), 3);

        ui.workspace.project.save(at("a/pt2.pt2"));
        ui.wait();
        VERIFY_CONTAINS(ui.banner(), "the project needs that file");
        QCOMPARE(bytesIn(at("a/pt2.pt2")), bytesIn(fixture("pt2.pt2")));
    }

    void aDamagedProjectLeavesWhatIsOpen()
    {
        saveUsualProject();
        ProjectDriver ui;
        ui.open(fixture("scripted.pt"));
        const Snapshot open = ui.workspace.document.network();
        const QByteArray whole = bytesIn(at("a/p.moduscope"));
        ui.open(ui.write("half.moduscope", whole.left(whole.size() / 2)));
        VERIFY_CONTAINS(ui.banner(), "half.moduscope: the archive is truncated");
        QCOMPARE(ui.workspace.document.network(), open);
    }

    void aDamagedRunIsRefused()
    {
        ProjectDriver ui;
        const std::filesystem::path path = toPath(at("run"));
        const auto errorOnLoading = [&] { return errorOf([&] { loadRun(path); }); };
        const auto errorWith = [&](const std::function<void(Evaluation&)>& change) {
            const auto run = std::make_shared<Evaluation>(
                readPredictions({toPath(ui.write("p.csv", "true,pred\na,b\nb,b\n"))}));
            change(*run);
            saveRun(run, path);
            return errorOnLoading();
        };
        VERIFY_CONTAINS(errorWith([](Evaluation& run) { run.dataSize = 1; }), "out of range");
        VERIFY_CONTAINS(errorWith([](Evaluation& run) { run.predictions[1].count = 2; }),
                        "out of range");
        VERIFY_CONTAINS(errorWith([](Evaluation& run) { run.predictions[1].position = 9; }),
                        "out of range");
        VERIFY_CONTAINS(errorWith([](Evaluation& run) { run.matrix.names.pop_back(); }),
                        "not one name for each class");

        QCOMPARE(errorWith([](Evaluation&) {}), "");
        const uintmax_t size = std::filesystem::file_size(path);
        std::filesystem::resize_file(path, size + 1);
        VERIFY_CONTAINS(errorOnLoading(), "longer than its header says");
        std::filesystem::resize_file(path, size - 1);
        VERIFY_CONTAINS(errorOnLoading(), "shorter than its header says");
    }

    void aRunMayHaveACellWithoutPixels()
    {
        ProjectDriver ui;
        const QString table = ui.write("p.csv", "index,true,pred,pixels\n0,0,0,5\n0,0,1,0\n");
        saveRun(std::make_shared<Evaluation>(readPredictions({toPath(table)})), toPath(at("run")));
        QCOMPARE(loadRun(toPath(at("run"))).matrix.total(), int64_t{5});
    }

    void aStoredRunKeepsItsTask_data()
    {
        QTest::addColumn<QByteArray>("table");
        QTest::addColumn<QString>("task");
        QTest::newRow("samples") << QByteArray("true,pred\n0,1\n") << "classification";
        QTest::newRow("tokens") << QByteArray("index,true,pred\n0,0,1\n0,1,1\n") << "tokens";
        QTest::newRow("pixels") << QByteArray("index,true,pred,pixels\n0,0,1,5\n")
                                << "segmentation";
    }
    void aStoredRunKeepsItsTask()
    {
        QFETCH(QByteArray, table);
        QFETCH(QString, task);
        ProjectDriver ui;
        const auto path = toPath(at("run"));
        saveRun(std::make_shared<Evaluation>(readPredictions({toPath(ui.write("p.csv", table))})),
                path);
        QCOMPARE(loadRun(path).task->name(), task.toStdString());

        // Version 1 has no such key.
        QFile file(path);
        QVERIFY(file.open(QIODevice::ReadWrite));
        const qsizetype key = file.readAll().indexOf("\"task\"");
        QVERIFY(key > 0 && file.seek(key) && file.write("\"none\"") > 0 && file.flush());
        QCOMPARE(loadRun(path).task->name(), task.toStdString());
    }

    void versionOneOpensWhole()
    {
        ProjectDriver ui;
        ui.open(QFileInfo(qEnvironmentVariable("MODUSCOPE_HELPER"))
                    .dir()
                    .filePath("../released/version1/project.moduscope"));
        QCOMPARE(ui.banner(), "");
        QCOMPARE(ui.steps().remove(QRegularExpression(R"( \(path .*)")),
                 "freeze stem; scale fc (factor -1); set_tensors");
        QCOMPARE(ui.standing(),
                 QStringList({"current", "the model has changed", "current", "current"}));
        QCOMPARE(ui.workspace.pins.recording().records.at(0).name, "blocks.0");
        const Evaluation stored = ui.workspace.evaluator.runs().back()->evaluation;
        ui.press(Qt::Key_F5);
        const Evaluation& fresh = ui.workspace.evaluator.result()->evaluation;
        QCOMPARE(stored.matrix.cells, fresh.matrix.cells);
        QCOMPARE(stored.matrix.names, fresh.matrix.names);
        for (size_t i = 0; i < fresh.predictions.size(); ++i)
            QVERIFY(std::abs(stored.predictions.at(i).confidence - fresh.predictions[i].confidence)
                    < 1e-4);
        QVERIFY(stored.scores != nullptr);
    }

    void versionOneStillSkipsTheStepsThatItDidNotName()
    {
        Strings runs;
        const Project project = parseProject(
            R"({"version": 1, "model": {"path": "m.pt2"}, "recipe": {"steps": []},
                "precision": "32", "data": {"path": "images", "resize": 40}})",
            [](const auto&) { return [](const std::string& path) { return path; }; }, runs);
        const PreprocessingRequest expected{
            .resize = 40, .crop = 0, .mean = {0}, .deviation = {1}, .filter = Filter::Bilinear};
        QVERIFY(project.data.options.preprocessing == expected);
    }

    void recentFilesAreRemembered()
    {
        saveUsualProject();
        {
            ProjectDriver ui;
            auto& recent = ui.find<QListWidget>("recentFiles");
            VERIFY_CONTAINS(recent.item(0)->text(), "p.moduscope");
            QTest::mouseClick(recent.viewport(), Qt::LeftButton, {},
                              recent.visualItemRect(recent.item(0)).center());
            ui.wait();
            QCOMPARE(ui.standing().size(), 2);
        }
        ProjectDriver ui;
        QTest::keyClick(&ui.window, Qt::Key_F, Qt::AltModifier);
        QTest::keyClick(QApplication::activePopupWidget(), Qt::Key_N);
        QTest::keyClick(&ui.find<QMenu>("recentMenu"), Qt::Key_2);
        ui.wait();
        QCOMPARE(ui.window.windowTitle(), "pt2.pt2[*] – Moduscope");
    }
};

const bool projectRegistered = registerSuite<ProjectTest>("project");

} // namespace moduscope::test

#include "project_test.moc"
