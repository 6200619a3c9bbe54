#include "model/document/convert.h"
#include "model/document/fixed_text.h"
#include "model/eval/report/review_page.h"
#include "model/eval/tasks/tokens/entities.h"
#include "tests/qt/drivers/project_driver.h"
#include "widgets/common/sample_model.h"
#include "widgets/panels/samples/samples_panel.h"
#include "widgets/plots/confusion_plot.h"
#include "widgets/plots/unit_plot.h"

#include <sstream>

#include <QSlider>

namespace moduscope::test {
namespace {

/// The same sentence over and over, with a special token first.
class Sentences : public Dataset {
public:
    int64_t size() const override { return 1000; }
    Batch read(int64_t /*first*/, int64_t /*count*/) const override { return {}; }
    std::string sourceOf(int64_t sample) const override { return concat("line ", sample); }
    std::optional<Passage> passageOf(int64_t /*sample*/) const override
    {
        return Passage{"Zoë saw New York", {{}, {0, 4}, {5, 8}, {9, 12}, {13, 17}}};
    }
};

} // namespace

/// The review of runs of a model.
class ReviewTest : public QObject {
    Q_OBJECT
private slots:
    void demoFromCellToActivationsToComparison()
    {
        ReviewDriver ui;
        ui.click("tryDemo");
        ui.wait();
        ui.watchModels();
        QCOMPARE(ui.window.size(), QSize(1366, 768));
        QVERIFY2(ui.plot().axisRect()->width() >= 280,
                 qPrintable(QString::number(ui.plot().axisRect()->width())));

        const RunPtr first = ui.workspace.evaluator.result();
        ui.clickMatrix(1, 1);
        const int count = int(ui.samples().size());
        QCOMPARE(count, first->evaluation.matrix.at(1, 1));
        const auto& model = *qobject_cast<SampleModel*>(ui.find<QListView>("cellSamples").model());
        QTRY_VERIFY(model.cardAt(0) != nullptr);
        QCOMPARE(model.cardAt(0)->picture.size(), QSize(28, 28));
        QVERIFY(model.cardAt(count - 1) == nullptr); // out of view, so not read
        QVERIFY(model.predictionAt(0).confidence > model.predictionAt(count - 1).confidence);
        ui.clickSample(1);
        QVERIFY(ui.find<QSpinBox>("sample").isVisible());
        QCOMPARE(ui.workspace.data.sampleIndex(), model.predictionAt(1).sample);

        ui.plot().setFocus();
        ui.press(Qt::Key_Return);
        ui.press(Qt::Key_Right);
        QCOMPARE(ui.workspace.data.sampleIndex(), model.predictionAt(2).sample);
        ui.press(Qt::Key_Return);
        QVERIFY(ui.find<QLabel>("outputSummary").isVisible());

        ui.showPanel("Classes");
        ui.clickCell("report", 6);
        const auto& roc = ui.find<UnitPlot>("rocCurve");
        QVERIFY(roc.isVisible());
        QCOMPARE(ui.label("curvesCaption"), "Shirt against the rest");
        VERIFY_CONTAINS(roc.curve().title, "ROC area 0.9");

        ui.workspace.document.apply({{"prune", ".", false, {{"amount", 0.5}}}});
        ui.wait();
        ui.showPanel("Runs");
        QCOMPARE(ui.cells("runs", 1), QStringList({"⚠ stale"}));
        ui.press(Qt::Key_F5);
        QCOMPARE(ui.cells("runs", 1), QStringList({"⚠ stale", "current"}));
        QCOMPARE(ui.cells("runs", 2), QStringList({"unedited", ui.steps()}));
        QCOMPARE(ui.cells("runs", 8).back(), "float32");
        const int64_t lost = first->evaluation.matrix.correct()
            - ui.workspace.evaluator.result()->evaluation.matrix.correct();
        QVERIFY(lost > 0);
        const qsizetype broken = ui.changedSamples("brokenSamples").size();
        QCOMPARE(broken - ui.changedSamples("fixedSamples").size(), lost);
        ui.clickCell("runs", 0);
        VERIFY_CONTAINS(ui.label("evaluationSummary"),
                        "Out of date: the model has changed. Run 1.");

        ui.workspace.open({fixture("pt2.pt2")});
        ui.wait();
        ui.click("earlierRuns");
        QCOMPARE(ui.cells("runs", 1), QStringList({"⚠ stale", "⚠ stale"}));
    }

    void arrowKeysStayWithinTheCell()
    {
        ReviewDriver ui;
        ui.click("tryDemo");
        ui.wait();
        const Evaluation& run = ui.workspace.evaluator.result()->evaluation;
        QCOMPARE(ui.samples().size(),
                 run.matrix.total() - run.matrix.correct()); // until a cell is chosen
        ui.clickMatrix(6, 4);
        std::vector<int64_t> expected;
        for (const size_t prediction : predictionsIn(run.predictions, 6, 4))
            expected.push_back(run.predictions[prediction].sample);
        QVERIFY(expected.size() > 3);

        ui.clickSample(0);
        ui.press(Qt::Key_Return); // to the activations, in another layout
        QTest::mouseClick(&ui.find<QLabel>("outputSummary"), Qt::LeftButton);
        ui.press(Qt::Key_Left);
        std::vector<int64_t> seen;
        for (size_t step = 0; step < expected.size(); ++step) {
            seen.push_back(ui.workspace.data.sampleIndex());
            ui.press(step % 2 == 0 ? QKeySequence(Qt::Key_Right)
                                   : QKeySequence(Qt::ALT | Qt::Key_Right));
        }
        QCOMPARE(seen, expected);
        QCOMPARE(ui.workspace.data.sampleIndex(), expected.back());
        QCOMPARE(ui.find<QListView>("cellSamples").currentIndex().row(), int(expected.size()) - 1);

        // A sample that is chosen by its number leaves the cell.
        WindowDriver::replaceText(ui.find<QSpinBox>("sample"), "500\r");
        ui.click("nextSample");
        QCOMPARE(ui.workspace.data.sampleIndex(), 501);
    }

    void theGridGrowsAndFillsTheWindow()
    {
        ReviewDriver ui;
        ui.click("tryDemo");
        ui.wait();
        auto& grid = ui.find<QListView>("cellSamples");
        const auto width = [&grid] { return grid.visualRect(grid.model()->index(0, 0)).width(); };
        const QSize before = grid.size();
        const int tile = width();
        QTest::keyClick(&ui.find<QSlider>("sampleSize"), Qt::Key_PageUp);
        ui.wait();
        QCOMPARE(width(), tile + 64);
        ui.clickSample(0);
        ui.press(Qt::Key_F9);
        QVERIFY(grid.width() > 1300 && grid.height() > 550);
        ui.press(Qt::Key_F9);
        QCOMPARE(grid.size(), before);
    }

    void cancellingKeepsAPartialRun()
    {
        ReviewDriver ui;

        ui.workspace.open(ui.workspace.demo());
        ui.wait();
        connect(&ui.workspace.jobs, &Jobs::activityChanged, this, [&ui] {
            if (const auto activity = ui.workspace.jobs.activity(); activity && activity->done > 0)
                ui.workspace.jobs.cancelActivity();
        });
        ui.press(Qt::Key_F5);
        VERIFY_CONTAINS(ui.label("evaluationSummary"), "Partial");
        ui.showPanel("Runs");
        QCOMPARE(ui.cells("runs", 1), QStringList({"⚠ partial"}));
    }

    void unreadableFilesAreAllListed()
    {
        ReviewDriver ui;
        copyAll(fixture("images"), ui.folder.filePath("images"));
        for (int file = 11; file <= 22; ++file)
            ui.write(QString("images/a/%1.png").arg(file), "\x89PNG\r\n\x1a\n cut short");
        ui.drop({fixture("traced.pt"), ui.folder.filePath("images")});
        ui.answer("Normalisation: none");
        ui.press(Qt::Key_F5);

        QCOMPARE(ui.cells("unreadable", 0).filter(".png").size(), 12);
    }

    void aWrongBoundaryNamesWhatWasPredicted()
    {
        // Zoë saw New York, tagged B-PER O B-LOC I-LOC and predicted as B-PER O O B-PER.
        Evaluation evaluation{.predictions = {{0, 1, 1, 1, 1, 1},
                                              {0, 0, 0, 1, 2, 2},
                                              {0, 2, 0, 1, 3, 3},
                                              {0, 3, 1, 1, 4, 4}},
                              .task = &tokenClassification()};
        evaluation.matrix =
            countPredictions(evaluation.predictions, {"O", "B-PER", "B-LOC", "I-LOC"});
        evaluation.entities = findEntities(evaluation);
        QVERIFY(evaluation.summary().starts_with("Entity F1 0.5000. Accuracy 50.00%"));
        const auto run = std::make_shared<EvaluationResult>(evaluation);
        run->dataset = std::make_shared<Sentences>();
        run->look = EvaluationResult::Look::Text;
        Workspace workspace;
        SampleModel model(workspace.samples, nullptr);
        model.setListing(std::make_shared<SampleListing>(SampleListing{run, true, {}, {{0}, {1}}}));
        model.fetch(0);
        QVERIFY(settle(workspace));
        QCOMPARE(model.index(0).data(), "100.0% · line 0");
        QCOMPARE(model.index(1).data(), "100.0% · predicted PER 'York' · line 0");

        std::ostringstream page;
        writeReviewPage(evaluation, {.data = run->dataset.get()}, page);
        VERIFY_CONTAINS(toQt(page.str()), "<mark>New York</mark> <small>predicted PER");
    }

    void runsOfAnotherTaskAreNotCompared()
    {
        ReviewDriver ui;
        ui.drop({ui.write("pets.csv", "true,predicted\ncat,dog\ndog,dog\n")});
        ui.drop({ui.write("more.csv", "true,predicted\ncat,cat\ndog,dog\ndog,cat\n")});
        ui.showPanel("Compare");
        VERIFY_CONTAINS(ui.label("runVerdict"), "50.00% → 100.00%"); // the rows that both have
        ui.drop({ui.write("cars.csv", "true,predicted\nvan,bus\n")});
        QVERIFY(!ui.workspace.baseline.before());
        ui.showPanel("Compare");
        ui.pick("runBefore", 0);
        VERIFY_CONTAINS(ui.label("compareHint"), "nothing to compare");
    }

    void tiesAreRoundedAsPythonRoundsThem()
    {
        QCOMPARE(percentText(58.0 / 64, 2), "90.62%");
        QCOMPARE(percentText(62.0 / 64, 2), "96.88%");
    }

    void wordsAreMarkedAndTheShelfIsBounded()
    {
        Evaluation evaluation{.matrix = {{0}, {}, {{0, 0, 1000}}}, .task = &tokenClassification()};
        std::vector<SampleListing::Item> items;
        for (int sample = 0; sample < 100; ++sample) {
            evaluation.predictions.push_back({.sample = sample, .position = 3, .lastPosition = 4});
            items.push_back({size_t(sample)});
        }
        const auto run = std::make_shared<EvaluationResult>(evaluation);
        run->dataset = std::make_shared<Sentences>();
        run->look = EvaluationResult::Look::Text;
        Workspace workspace;
        SampleShelf shelf(workspace.jobs, 20'000);
        SampleModel model(shelf, nullptr);
        const auto listing =
            std::make_shared<SampleListing>(SampleListing{run, false, "LOC → PER", items});
        model.setListing(listing);
        for (int row = 0; row < 100; ++row)
            model.fetch(row);
        QVERIFY(settle(workspace));
        QCOMPARE(model.excerptAt(99).before, "Zoë saw ");
        QCOMPARE(model.excerptAt(99).marked, "New York");
        QVERIFY(model.cardAt(0) == nullptr);
        const EvaluationResult ofAnotherProject(evaluation);
        QCOMPARE(ofAnotherProject.number, run->number);
        QVERIFY(shelf.find(ofAnotherProject, {99}) == nullptr);

        const Commands commands;
        workspace.review.adopt({}, listing);
        SamplesPanel list(workspace.review, shelf, workspace.words, commands);
        list.show();
        const auto showsMark = [&list] {
            const QImage image = list.grab().toImage();
            for (int pixel = 0; pixel < image.width() * image.height(); ++pixel) {
                const QColor colour =
                    image.pixelColor(pixel % image.width(), pixel / image.width());
                if (colour.red() > 240 && colour.red() - colour.blue() > 90 && colour.green() > 200)
                    return true;
            }
            return false;
        };
        QTRY_VERIFY(showsMark());
    }
};

const bool reviewRegistered = registerSuite<ReviewTest>("review");

} // namespace moduscope::test

#include "review_test.moc"
