#include "tests/qt/drivers/project_driver.h"
#include "tests/qt/drivers/review_driver.h"
#include "widgets/panels/sample/sample_picture.h"

#include <QDoubleSpinBox>
#include <QSlider>

namespace moduscope::test {

class TasksTest : public QObject {
    Q_OBJECT

    static void slide(WindowDriver& ui, const QString& name, Qt::Key key, int times)
    {
        for (int step = 0; step < times; ++step)
            QTest::keyClick(&ui.reach<QSlider>(name), key);
        ui.wait();
    }

    static QStringList labelsOfBoxes(const WindowDriver& ui)
    {
        QStringList labels;
        for (const DrawnBox& drawn : ui.find<SamplePicture>("inputPicture").boxes()) {
            if (!drawn.isFaint)
                labels.append((drawn.isTrue ? "true " : "found ") + drawn.label.section(' ', 0, 0));
        }
        return labels;
    }

private slots:
    void eachTagHasItsOwnMatrixAtTheSlidersThreshold()
    {
        ReviewDriver ui;
        ui.drop({fixture("quarters.pt2"), fixture("photos/tags.csv")});
        ui.press(Qt::Key_F5);
        const auto expectCounts = [&](int cut, int tag) {
            ui.showPanel("Classes");
            ui.clickCell("report", tag);
            const QJsonArray own = expectedByPython("tag_confusions")[cut][tag].toArray();
            QTextDocument counts;
            counts.setHtml(ui.label("tagCounts"));
            QCOMPARE(counts.toPlainText().simplified(),
                     QString("Predicted Not predicted Has it %1 %2 Lacks it %3 %4")
                         .arg(own[1][1].toInt())
                         .arg(own[1][0].toInt())
                         .arg(own[0][1].toInt())
                         .arg(own[0][0].toInt()));
        };
        expectCounts(0, 2);
        ui.showPanel("Matrix");
        ui.clickSample(0);
        ui.photograph("tags");
        const RunPtr first = ui.workspace.evaluator.result();
        slide(ui, "thresholdSlider", Qt::Key_PageUp, 8);
        VERIFY_CONTAINS(ui.label("evaluationDetails"), "At a threshold of 0.9:");
        QCOMPARE(ui.workspace.evaluator.runs().size(), 1);
        QCOMPARE(ui.workspace.evaluator.result()->evaluation.findings, first->evaluation.findings);
        expectCounts(1, 1);

        ui.showPanel("Matrix");
        ui.clickMatrix(1, 4);
        QCOMPARE(ui.samples().size(),
                 qsizetype(ui.workspace.evaluator.result()->evaluation.matrix.at(1, 4)));
        ui.clickSample(0);
        VERIFY_CONTAINS(ui.label("inputDescription"), "cat");
        ui.press(Qt::Key_F5);
        QCOMPARE(ui.workspace.evaluator.result()->evaluation.thresholds.confidence, 0.9);
    }

    void aCellShowsItsBoxesAndAnEditItsNewMistakes()
    {
        ReviewDriver ui;
        ui.drop({fixture("finder.pt2"), fixture("boxes/instances_val.json")});
        ui.press(Qt::Key_F5);
        ui.showPanel("Matrix");
        QCOMPARE(ui.rowNames(), "red green <b>blue background");
        ui.clickMatrix(0, 1);
        QCOMPARE(ui.samples().size(), 1);
        ui.clickSample(0);
        QCOMPARE(labelsOfBoxes(ui), (QStringList{"found green", "true red"}));
        ui.photograph("boxes");

        // The second image's scores are lower than the first's, and higher than all others.
        ui.clickMatrix(3, 0);
        QCOMPARE(ui.samples().size(), 1);
        slide(ui, "thresholdSlider", Qt::Key_PageUp, 12);
        QCOMPARE(ui.samples().size(), 0);
        slide(ui, "thresholdSlider", Qt::Key_PageDown, 12);
        slide(ui, "overlapSlider", Qt::Key_End, 1);
        QVERIFY(ui.workspace.evaluator.result()->evaluation.matrix.correct() < 3);
        slide(ui, "overlapSlider", Qt::Key_PageDown, 10);

        ui.workspace.document.apply(
            {{.op = "ablate", .select = "colours", .options = {{"channels", std::string("2")}}}});
        ui.press(Qt::Key_F5);
        ui.showPanel("Compare");
        QCOMPARE(ui.changedSamples("fixedSamples").size(), 1);
        VERIFY_CONTAINS(ui.samples().front(), "background\n→ <b>blue");
        QCOMPARE(ui.changedSamples("brokenSamples").size(), 4);
        VERIFY_CONTAINS(ui.samples().front(), "<b>blue\n→ background");
        ui.save("Boxes as COCO results", ui.folder.filePath("found.json"));
        QCOMPARE(QJsonDocument::fromJson(ui.read("found.json").toUtf8()).array().size(), 8);
    }

    void droppedResultsAreJudgedWithoutAModel()
    {
        ReviewDriver ui;
        ui.drop({fixture("results.json"), fixture("annotations.json")});
        const double expected = expectedByPython("coco_map")[0].toDouble();
        VERIFY_CONTAINS(ui.label("evaluationSummary"), "mAP " + QString::number(expected, 'f', 4));
        VERIFY_CONTAINS(ui.samples().front(), ".jpg");
    }

    void aProjectKeepsTheScoresAndTheThresholds_data()
    {
        QTest::addColumn<QStringList>("files");
        QTest::newRow("tags") << QStringList{fixture("quarters.pt2"), fixture("photos/tags.csv")};
        QTest::newRow("boxes") << QStringList{fixture("finder.pt2"), fixture("boxes")};
    }

    void aProjectKeepsTheScoresAndTheThresholds()
    {
        QFETCH(const QStringList, files);
        const QTemporaryDir folder;
        ConfusionMatrix usual;
        ConfusionMatrix strict;
        {
            ProjectDriver ui;
            ui.drop(files);
            ui.press(Qt::Key_F5);
            usual = ui.workspace.evaluator.result()->evaluation.matrix;
            slide(ui, "thresholdSlider", Qt::Key_PageUp, 9);
            strict = ui.workspace.evaluator.result()->evaluation.matrix;
            ui.saveAs(folder.filePath("kept.moduscope"));
        }
        QVERIFY(usual.cells != strict.cells);
        ProjectDriver ui;
        ui.drop({folder.filePath("kept.moduscope")});
        QCOMPARE(ui.standing(), QStringList{"current"});
        QCOMPARE(ui.workspace.evaluator.result()->evaluation.matrix.cells, strict.cells);
        slide(ui, "thresholdSlider", Qt::Key_PageDown, 9);
        QCOMPARE(ui.workspace.evaluator.result()->evaluation.matrix.cells, usual.cells);
    }

    void aSoundBehindACellIsShownAndNeedsADeviceToPlay()
    {
        qputenv("PULSE_SERVER", "unix:" + fixture("no such socket").toUtf8());
        ReviewDriver ui;
        ui.drop({fixture("listener.pt"), fixture("sounds")});
        ui.press(Qt::Key_F5);
        ui.showPanel("Matrix");
        ui.clickMatrix(0, 1);
        QTRY_VERIFY(ui.samples().join(' ').contains("high/stray.flac"));
        ui.clickSample(0);
        QCOMPARE(ui.label("soundSpan"), "0.75 s, up to 8 kHz on a mel scale");
        ui.photograph("sound");

        // 300 Hz lies at 14% of a mel scale up to 8 kHz, whose 224 rows are the lowest.
        const QImage& picture = ui.workspace.preview.result()->picture;
        std::vector<int> brightness;
        brightness.reserve(224);
        for (int row = 0; row < 224; ++row)
            brightness.push_back(
                qGray(picture.pixel(picture.width() / 6, picture.height() - 1 - row)));
        QVERIFY(std::abs(std::ranges::max_element(brightness) - brightness.begin() - 32) < 4);

        ui.click("playSound");
        QTRY_VERIFY(ui.banner().contains("there is no sound device"));
        QVERIFY(!ui.workspace.player.isPlaying());
    }
};

const bool tasksRegistered = registerSuite<TasksTest>("tasks");

} // namespace moduscope::test

#include "tasks_test.moc"
