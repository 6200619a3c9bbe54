#include "model/document/convert.h"
#include "tests/qt/drivers/project_driver.h"
#include "widgets/panels/embedding/scatter_view.h"
#include "widgets/plots/confusion_plot.h"

#include <QJsonDocument>
#include <QListView>
#include <QMessageBox>
#include <QProcess>
#include <QPushButton>

namespace moduscope::test {

/// From a cell of the matrix to its cause, on 300 images of which ten sneakers are labelled as
/// bags.
class DiagnosisTest : public QObject {
    Q_OBJECT

    using Samples = QList<int64_t>;
    static constexpr int64_t sneaker = 7;
    static constexpr int64_t bag = 8;

    static Samples byPython(const QString& key)
    {
        Samples numbers;
        for (const auto& value : expectedByPython(key))
            numbers.append(value.toInteger());
        return numbers;
    }

    /// Those for whose label and prediction it holds.
    static Samples samplesWhere(const std::function<bool(int64_t, int64_t)>& holds)
    {
        const Samples labels = byPython("planted_labels");
        const Samples predicted = byPython("planted_predicted");
        Samples samples;
        for (int64_t sample = 0; sample < labels.size(); ++sample) {
            if (holds(labels[sample], predicted[sample]))
                samples.append(sample);
        }
        return samples;
    }

    static Samples listed(const WindowDriver& ui, bool keepsOrder = false)
    {
        Samples samples;
        const SampleListing& listing = *ui.workspace.review.result();
        for (size_t row = 0; row < listing.items.size(); ++row)
            samples.append(listing.predictionAt(row).sample);
        if (!keepsOrder)
            std::ranges::sort(samples);
        return samples;
    }

    static int64_t inMatrix(const ReviewDriver& ui, size_t row, size_t column)
    {
        return ui.plot().display()->source()->matrix.at(row, column);
    }

    static void start(ProjectDriver& ui)
    {
        ui.drop({fixture("fashion.pt2"), fixture("planted/list.csv")});
        ui.press(Qt::Key_F5);
        ui.press(Qt::CTRL | Qt::Key_4);
    }

    static void pressIn(ProjectDriver& ui, const QString& name, Qt::Key key)
    {
        ui.reach<QWidget>(name).setFocus();
        ui.press(key);
    }

private slots:
    void init() { QVERIFY(QDir(ScratchFolder::home()).removeRecursively()); }

    void aPlantedLabelIsCorrectedAndOutlivesACrash()
    {
        const int64_t confused = samplesWhere([](auto label, auto predicted) {
                                     return label == bag && predicted == sneaker;
                                 }).size();
        const int64_t right = samplesWhere(std::equal_to()).size();
        const QString note = QString("Accuracy %1% with 1 corrected label, and %2% without.")
                                 .arg(double(right + 1) / 3, 0, 'f', 2)
                                 .arg(double(right) / 3, 0, 'f', 2);
        const QByteArray before = bytesIn(fixture("planted/list.csv"));
        {
            ProjectDriver ui;
            start(ui);
            ui.clickCell("confusions", 0);
            ui.pick("sampleSource", int(ReviewRequest::Source::Suspects));
            VERIFY_CONTAINS(ui.label("cellSamplesHeading"), "Suspected labels in Bag → Sneaker");
            ui.clickSample(0);
            QVERIFY(byPython("planted").contains(ui.workspace.data.sampleIndex()));
            ui.press(Qt::Key_A);
            ui.press(Qt::Key_R);
            ui.press(Qt::Key_A);
            QCOMPARE(inMatrix(ui, bag, sneaker), confused - 2);
            ui.photograph("diagnose");
            ui.press(QKeySequence::Undo);
            QCOMPARE(inMatrix(ui, bag, sneaker), confused - 1);
            QCOMPARE(ui.workspace.review.position(), 2);
            QCOMPARE(ui.label("matrixNote"), note);
            VERIFY_CONTAINS(ui.label("cellSamplesHeading"), ", 2 reviewed");
            ui.leaveAsAfterACrash();
        }
        ProjectDriver ui;
        ui.workspace.recovery.search();
        ui.wait();
        ui.use("restoreWork");
        ui.press(Qt::CTRL | Qt::Key_4);
        QCOMPARE(ui.label("matrixNote"), note);
        ui.clickCell("confusions", 0);
        ui.pick("sampleSource", int(ReviewRequest::Source::Suspects));
        const QStringList lines = ui.samples();
        VERIFY_CONTAINS(lines[0], "✓ Sneaker");
        VERIFY_CONTAINS(lines[1], "✗ label kept");
        VERIFY_CONTAINS(lines[2], "Sneaker?");
        ui.save("Review as one HTML page", ui.folder.filePath("page.html"));
        const QString page = bytesIn(ui.folder.filePath("page.html")).split('\n').join();
        const QString suspected = page.section("Suspected labels", 1).section("<h2>", 0, 0);
        ui.saveAs(ui.folder.filePath("work.moduscope"));
        QProcess command;
        command.start(QCoreApplication::applicationDirPath() + "/moduscope-cli",
                      {"mistakes", ui.folder.filePath("work.moduscope"), "--data",
                       fixture("planted/list.csv"), "--json"});
        QVERIFY(command.waitForFinished(-1));
        const QString printed = command.readAllStandardOutput();
        for (const int row : {0, 1, 2}) {
            const int64_t sample = ui.workspace.review.result()->predictionAt(row).sample;
            QCOMPARE(suspected.contains(QString(", %1.png").arg(sample)), row == 2);
            QCOMPARE(printed.contains(QString("\"%1.png").arg(sample)), row == 2);
        }

        ui.press(Qt::Key_F5);
        QCOMPARE(ui.label("matrixNote"), note);
        const Evaluation corrected = ui.workspace.evaluator.result()->evaluation;
        ui.save("Corrected labels", ui.folder.filePath("labels.csv"));
        ui.drop({ui.folder.filePath("labels.csv")});
        ui.press(Qt::Key_F5);
        const Evaluation& again = ui.workspace.evaluator.result()->evaluation;
        QVERIFY(!again.corrected);
        QCOMPARE(again.matrix.cells, corrected.matrix.cells);
        QCOMPARE(again.topFiveHits, corrected.topFiveHits);
        QCOMPARE(classCurves(again, bag).value().rocArea,
                 classCurves(corrected, bag).value().rocArea);
        QCOMPARE(bytesIn(fixture("planted/list.csv")), before);
    }

    void theDataBehindCorrectionsIsNeitherOverwrittenNorMixedUp()
    {
        ProjectDriver ui;
        ui.openCopies({"fashion.pt2"}, ui.folder.path());
        copyAll(fixture("planted"), ui.folder.filePath("planted"));
        const QString list = ui.folder.filePath("planted/list.csv");
        const QString labels = ui.folder.filePath("labels.csv");
        // A file dialog's question whether to replace a file has an event loop of its own.
        QTimer agreeing;
        agreeing.callOnTimeout([] {
            if (auto* box = qobject_cast<QMessageBox*>(QApplication::activeModalWidget()))
                box->button(QMessageBox::Yes)->click();
        });
        agreeing.start(20);
        for (const auto& [data, target] : {std::pair(list, labels), std::pair(labels, list)}) {
            ui.drop({data});
            ui.press(Qt::Key_F5);
            ui.clickSample(0);
            ui.press(Qt::Key_L);
            ui.clickInDialog("OK");
            ui.save("Corrected labels", target);
        }

        VERIFY_CONTAINS(ui.banner(), "the run was read from this file");
        QCOMPARE(bytesIn(list), bytesIn(fixture("planted/list.csv")));

        QVERIFY(QFile::remove(ui.folder.filePath("planted/5.png")));
        copyAll(fixture("planted/6.png"), ui.folder.filePath("planted/5.png"));
        ui.drop({labels});
        VERIFY_CONTAINS(ui.banner(), "no longer has at that index");
    }

    void aCorrectionOutlivesOtherRowsAndReachesTheCommandLine()
    {
        ProjectDriver ui;
        ui.openCopies({"fashion.pt2"}, ui.folder.path());
        copyAll(fixture("planted"), ui.folder.filePath("planted"));
        const QString list = ui.folder.filePath("planted/list.csv");
        ui.drop({list});
        ui.press(Qt::Key_F5);
        ui.clickMatrix(bag, sneaker);
        ui.clickSample(1);
        const int64_t sample = ui.workspace.data.sampleIndex();
        ui.press(Qt::Key_L);
        ui.clickInDialog("OK");

        QByteArrayList rows = bytesIn(list).split('\n');
        rows.insert(rows.size() - 1, QByteArray(rows[sample + 1])); // its copy keeps the label
        rows.removeAt(1);
        const QString shorter = ui.write("planted/shorter.csv", rows.join('\n'));
        ui.drop({shorter});
        ui.press(Qt::Key_F5);
        const RunPtr run = ui.workspace.evaluator.result();
        QCOMPARE(run->corrections, (std::map<int64_t, int64_t>{{sample - 1, sneaker}}));

        const QString project = ui.folder.filePath("work.moduscope");
        ui.saveAs(project);
        QProcess command;
        command.start(QCoreApplication::applicationDirPath() + "/moduscope-cli",
                      {"eval", project, "--data", shorter, "--json"});
        QVERIFY(command.waitForFinished(-1));
        const QJsonDocument printed = QJsonDocument::fromJson(command.readAllStandardOutput());
        QCOMPARE(printed["accuracy"].toDouble(), run->evaluation.accuracy());
        QVERIFY(run->evaluation.accuracy() > run->original->evaluation.accuracy());

        const QString labels = ui.folder.filePath("labels.csv");
        ui.save("Corrected labels", labels);
        command.start(command.program(),
                      {"eval", project, "--data", labels, "--predictions", shorter});
        QVERIFY(command.waitForFinished(-1));
        QCOMPARE(command.exitCode(), 2);
        QCOMPARE(bytesIn(shorter), rows.join('\n'));
    }

    void anySampleCanBeRelabelled()
    {
        ProjectDriver ui;
        start(ui);
        const int64_t before = inMatrix(ui, bag, sneaker);
        ui.clickMatrix(bag, sneaker);
        ui.clickSample(0);
        ui.press(Qt::Key_L);
        ui.clickInDialog("OK");
        QCOMPARE(inMatrix(ui, bag, sneaker), before - 1);
        QCOMPARE(listed(ui).size(), before - 1);
        QCOMPARE(ui.workspace.review.position(), 0);
        QVERIFY(ui.workspace.project.unsavedWork().results.contains("the reviewed labels"));

        const int64_t sample = ui.workspace.data.sampleIndex();
        ui.press(Qt::Key_L);
        QTest::keyClicks(ui.dialog()->focusWidget(), "SHIRT");
        QTest::keyClick(ui.dialog()->focusWidget(), Qt::Key_Down); // past T-shirt/top
        ui.clickInDialog("OK");
        QCOMPARE(ui.workspace.evaluator.result()->corrections.at(sample), 6);
        ui.press(QKeySequence::Undo);
        QCOMPARE(ui.workspace.data.sampleIndex(), sample);

        ui.use("sampleCell");
        VERIFY_CONTAINS(ui.label("cellSamplesHeading"), "All mistakes");
    }

    void aTableOutlivesTheDemoAndTheTableBeforeIt()
    {
        const QTemporaryDir folder;
        const auto correctOne = [&folder](ProjectDriver& ui, const QString& table) {
            ui.press(Qt::Key_F5);
            ui.clickSample(0);
            ui.press(Qt::Key_L);
            ui.clickInDialog("OK");
            ui.save("Corrected labels", folder.filePath(table));
            return ui.workspace.evaluator.result()->evaluation.matrix.cells;
        };
        {
            ProjectDriver ui;
            ui.workspace.open(ui.workspace.demo());
            ui.wait();
            correctOne(ui, "first.csv");
        }
        ProjectDriver ui;
        ui.drop({fixture("fashion.pt2"), folder.filePath("first.csv")});
        const auto expected = correctOne(ui, "second.csv");
        QVERIFY(QFile::remove(folder.filePath("first.csv")));
        ui.drop({folder.filePath("second.csv")});
        ui.press(Qt::Key_F5);
        const RunPtr run = ui.workspace.evaluator.result();
        QCOMPARE(run->dataName(), "second.csv");
        QCOMPARE(run->evaluation.matrix.cells, expected);
    }

    void studiesReadTheCorrectedLabels()
    {
        // A second window on the exported table is the reference.
        const auto figuresIn = [](ProjectDriver& ui) {
            ui.gatherStudies();
            const auto& studies = ui.workspace.studies;
            return std::tuple(studies.tuner.trials().at(0).tuning->losses,
                              ui.workspace.evaluator.result()->evaluation.matrix.cells,
                              studies.prober.result()->study.probes.back().heldOut.matrix.cells,
                              studies.sweeper.result()->points.at(0).disturbance);
        };
        const auto startOn = [](ProjectDriver& ui, const QString& data) {
            ui.drop({fixture("fashion.pt2"), data});
            ui.showPanel("Trials");
            ui.pick("trialScope", 1);
            ui.press(Qt::Key_F5);
        };
        ProjectDriver ui;
        startOn(ui, fixture("planted/list.csv"));
        ui.clickMatrix(bag, sneaker);
        ui.clickSample(0);
        ui.press(Qt::Key_L);
        ui.clickInDialog("OK");
        ui.workspace.data.setSampleIndex(
            ui.workspace.evaluator.result()->corrections.begin()->first);
        ui.showPanel("Sample");
        ui.wait();
        VERIFY_CONTAINS(ui.label("inputDescription"), "corrected to Sneaker");
        ui.workspace.pins.setRequest({{{"", Hook::Role::Gradient}}, {Target::Kind::Loss}});
        ui.wait();
        QCOMPARE(ui.workspace.pins.recording().classId, sneaker);
        const QString labels = ui.folder.filePath("labels.csv");
        ui.save("Corrected labels", labels);
        const auto corrected = figuresIn(ui);
        QCOMPARE(ui.workspace.studies.sweeper.whyStale(), "");
        ui.press(QKeySequence::Undo);
        QCOMPARE(ui.workspace.studies.sweeper.whyStale(), "the labels have changed");
        QCOMPARE(ui.workspace.studies.prober.whyStale(), "the labels have changed");

        ProjectDriver other;
        startOn(other, labels);
        QVERIFY(figuresIn(other) == corrected);
    }

    void probesOnFewerClassesThanTheModelHasKeepTheCorrections()
    {
        ProjectDriver ui;
        copyAll(fixture("planted"), ui.folder.filePath("planted"));
        QByteArrayList rows = bytesIn(fixture("planted/list.csv")).split('\n');
        rows.removeIf([](const QByteArray& row) {
            return !row.contains("label") && !row.contains("Bag") && !row.contains("Sneaker");
        });
        ui.drop({fixture("fashion.pt2"), ui.write("planted/two.csv", rows.join('\n'))});
        ui.press(Qt::Key_F5);
        ui.clickCell("confusions", 0);
        ui.clickSample(0);
        const int64_t sample = ui.workspace.data.sampleIndex();
        QVERIFY(rows[sample + 1].contains("Bag"));
        ui.press(Qt::Key_L);
        ui.clickInDialog("OK");
        ui.showPanel("Probes");
        ui.probe();
        const Dataset& probed = *ui.workspace.studies.prober.result()->dataset;
        QCOMPARE(probed.classNames().size(), 2);
        QCOMPARE(probed.classNames().at(probed.labels()[sample]), "Sneaker");
    }

    void theBrowserFiltersAndSorts()
    {
        ProjectDriver ui;
        start(ui);
        QCOMPARE(listed(ui), samplesWhere(std::not_equal_to()));
        ui.pick("sampleOrder", int(ReviewRequest::Order::Loss));
        QCOMPARE(listed(ui, true).first(5), byPython("planted_by_loss"));
        ui.pick("sampleSource", int(ReviewRequest::Source::All));
        const auto filtered = [&](const QString& filter) {
            ui.type("sampleFilter", filter);
            ui.wait();
            return ui.workspace.review.result() ? listed(ui) : Samples();
        };
        QCOMPARE(filtered("camera = B"), byPython("planted_dark"));
        QCOMPARE(
            filtered(R"(true="ankle boot" predicted!=9)"),
            samplesWhere([](auto label, auto predicted) { return label == 9 && predicted != 9; }));
        QCOMPARE(filtered("margin<0"), samplesWhere(std::not_equal_to()));
        QCOMPARE(filtered("299.png confidence<=100%"), Samples{299});
        QCOMPARE(filtered("site=3"), Samples());
        VERIFY_CONTAINS(ui.label("cellSamplesHeading"), "site=3: there is nothing of that name");
    }

    void gradCamIsShownForAWholeCell()
    {
        ProjectDriver ui;
        start(ui);
        ui.clickMatrix(bag, sneaker);
        ui.use("explainSamples");
        ui.samples();
        ui.press(Qt::CTRL | Qt::Key_G);
        const SampleListing& listing = *ui.workspace.review.result();
        for (const int row : {0, 2}) {
            ui.clickSample(row);
            const SampleCard* card =
                ui.workspace.samples.find(*listing.run, listing.predictionAt(row));
            QVERIFY(card->heat.identicalTo(ui.workspace.saliency.map()->tensor));
        }
    }

    void theMapAndTheMatrixFollowEachOther()
    {
        ProjectDriver ui;
        start(ui);
        auto& map = ui.reach<ScatterView>("sampleMap");
        const auto lit = [&map] {
            Samples samples;
            for (size_t point = 0; point < map.dots().size(); ++point) {
                if (map.dots()[point].isLit)
                    samples.append(int64_t(point));
            }
            return samples;
        };
        VERIFY_CONTAINS(ui.label("mapFinding"), "At input of fc");
        ui.clickMatrix(bag, sneaker);
        QCOMPARE(lit(), samplesWhere([](auto label, auto predicted) {
                     return label == bag && predicted == sneaker;
                 }));
        VERIFY_CONTAINS(ui.label("mapFinding"), "of Bag and Sneaker");
        pressIn(ui, "matrix", Qt::Key_Escape);

        const QRect area(0, 0, map.width() / 2, map.height());
        QTest::mousePress(&map, Qt::LeftButton, {}, {1, 1});
        for (const QPoint corner :
             {QPoint(area.width(), 1), QPoint(area.width(), area.bottom()), area.bottomLeft()})
            QTest::mouseMove(&map, corner);
        QTest::mouseRelease(&map, Qt::LeftButton, {}, area.bottomLeft());
        ui.wait();
        Samples inside;
        for (int64_t point = 0; point < 300; ++point) {
            if (area.contains(map.placeOf(point).toPoint()))
                inside.append(point);
        }
        QVERIFY(inside.size() > 30 && inside.size() < 270);
        QCOMPARE(listed(ui), inside);
        QCOMPARE(lit(), inside);
        QCOMPARE(ui.plot().display()->source()->total, inside.size());

        ui.clickRow("stem");
        VERIFY_CONTAINS(ui.label("mapFinding"), "At stem");
        QCOMPARE(lit(), inside);
        ui.use("sampleSubset");
        QCOMPARE(ui.plot().display()->source()->total, 300);
    }

    void theWorstSliceComesFirstAndNarrowsTheReview()
    {
        ProjectDriver ui;
        start(ui);
        ui.pick("sampleSource", int(ReviewRequest::Source::All));
        ui.showPanel("Slices");
        const QStringList slices = ui.cells("slices", 0);
        QVERIFY2(slices.first(3).contains("⚠ camera: b") && slices.contains("camera: a"),
                 qPrintable(slices.join('\n')));
        VERIFY_CONTAINS(slices.join('\n'), ", mostly Trouser");
        ui.clickCell("slices", slices.indexOf("⚠ camera: b"));
        QCOMPARE(listed(ui), byPython("planted_dark"));

        ui.showPanel("Matrix");
        ui.clickMatrix(bag, sneaker);
        ui.showPanel("Slices");
        ui.clickCell("slices", slices.indexOf("camera: a"));
        VERIFY_CONTAINS(ui.label("cellSamplesHeading"), "All mistakes");
    }

    void copiesInASecondSetAreListed()
    {
        ProjectDriver ui;
        start(ui);
        ui.showPanel("Neighbours");
        QCOMPARE(ui.samples("ownNeighbours").size(), 15);
        ui.reach<QPushButton>("secondSet").menu()->actions().at(1)->trigger();
        ui.answerFileDialog(fixture("planted/second/list.csv"));
        VERIFY_CONTAINS(ui.label("neighboursFinding"),
                        "0 pairs of near-duplicates in this data, and 3 across");
        for (const int row : {0, 1, 2}) {
            ui.clickCell("duplicates", row);
            QVERIFY(ui.workspace.data.sampleIndex() < 3);
            VERIFY_CONTAINS(ui.samples("otherNeighbours").front(),
                            QString(" %1.jpg").arg(ui.workspace.data.sampleIndex()));
        }
    }

    void groupsFoldTheMatrixAndOpen()
    {
        ProjectDriver ui;
        start(ui);
        ui.pick("classGroups", 1);
        QVERIFY(ui.plot().display()->size() < 10);
        QCOMPARE(ui.plot().display()->source()->total, 300);
        ui.pick("classGroups", 2);
        ui.answerFileDialog(fixture("groups.json"));
        QCOMPARE(ui.plot().display()->names(),
                 (QStringList{"Trouser", "Dress", "Bag", "▸ shoes", "▸ tops"}));
        ui.clickMatrix(2, 3);
        const Samples expected = samplesWhere([](auto label, auto predicted) {
            return label == bag && predicted >= 5 && predicted % 2 == 1;
        });
        QCOMPARE(listed(ui), expected);
        QCOMPARE(inMatrix(ui, 2, 3), expected.size());
        pressIn(ui, "matrix", Qt::Key_Return);
        QCOMPARE(ui.plot().display()->names().mid(3),
                 (QStringList{"Sandal", "Sneaker", "Ankle boot", "▸ tops"}));
        ui.clickMatrix(2, 4);
        VERIFY_CONTAINS(ui.label("cellSamplesHeading"), "Bag → Sneaker");
    }
};

const bool diagnosisRegistered = registerSuite<DiagnosisTest>("diagnosis");

} // namespace moduscope::test

#include "diagnosis_test.moc"
