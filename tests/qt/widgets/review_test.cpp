#include "model/document/convert.h"
#include "model/document/fixed_text.h"
#include "model/eval/report/review_page.h"
#include "model/eval/tasks/tokens/entities.h"
#include "tests/qt/drivers/project_driver.h"
#include "widgets/evaluation/sample_list.h"
#include "widgets/plots/confusion_plot.h"
#include "widgets/plots/unit_plot.h"

#include <sstream>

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
        QCOMPARE(ui.window.size(), QSize(1280, 720));
        QVERIFY2(ui.plot().axisRect()->width() >= 330,
                 qPrintable(QString::number(ui.plot().axisRect()->width())));

        const RunPtr first = ui.workspace.evaluator.result();
        ui.clickMatrix(1, 1);
        const int count = int(ui.samples().size());
        QCOMPARE(count, first->evaluation.matrix.at(1, 1));
        const auto& model = *qobject_cast<SampleModel*>(ui.find<QListView>("cellSamples").model());
        QCOMPARE(model.cardAt(0)->picture.size(), QSize(28, 28));
        QVERIFY(model.cardAt(count - 1) == nullptr); // out of view, so not read
        QVERIFY(model.predictionAt(0).confidence > model.predictionAt(count - 1).confidence);
        ui.clickSample(1);
        QVERIFY(ui.find<QSpinBox>("sample").isVisible());
        QCOMPARE(ui.workspace.data.sampleIndex(), model.predictionAt(1).sample);

        ui.press(Qt::CTRL | Qt::Key_3);
        ui.plot().setFocus();
        for (const Qt::Key key : {Qt::Key_Return, Qt::Key_Right, Qt::Key_Return})
            ui.press(key);
        QCOMPARE(ui.workspace.data.sampleIndex(), model.predictionAt(2).sample);

        ui.press(Qt::CTRL | Qt::Key_3);
        ui.clickTab("reviewTabs", "Classes");
        ui.clickCell("report", 6);
        const auto& roc = ui.find<UnitPlot>("rocCurve");
        QVERIFY(roc.isVisible());
        QCOMPARE(ui.label("curvesCaption"), "Shirt against the rest");
        VERIFY_CONTAINS(roc.curve().title, "ROC area 0.9");

        ui.workspace.document.apply({{"prune", ".", false, {{"amount", 0.5}}}});
        ui.wait();
        ui.clickTab("reviewTabs", "Runs");
        QCOMPARE(ui.cells("runs", 1), QStringList({"⚠ stale"}));
        ui.press(Qt::Key_F5);
        QCOMPARE(ui.cells("runs", 1), QStringList({"⚠ stale", "current"}));
        QCOMPARE(ui.cells("runs", 2), QStringList({"unedited", ui.steps()}));
        QCOMPARE(ui.cells("runs", 8).back(), "32-true");
        const int64_t lost = first->evaluation.matrix.correct()
            - ui.workspace.evaluator.result()->evaluation.matrix.correct();
        QVERIFY(lost > 0);
        QCOMPARE(ui.samples("brokenSamples").size() - ui.samples("fixedSamples").size(), lost);
        ui.clickCell("runs", 0);
        VERIFY_CONTAINS(ui.label("evaluationSummary"),
                        "Out of date: the model has changed. Run 1.");

        ui.workspace.open({fixture("pt2.pt2")});
        ui.wait();
        ui.click("earlierRuns");
        QCOMPARE(ui.cells("runs", 1), QStringList({"⚠ stale", "⚠ stale"}));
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
        ui.clickTab("reviewTabs", "Runs");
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
        ui.clickTab("reviewTabs", "Unreadable (12)");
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
        model.setItems(run, {{0}, {1}}, true);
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
        ui.clickTab("reviewTabs", "Compare");
        VERIFY_CONTAINS(ui.label("runVerdict"), "50.00% → 100.00%"); // the rows that both have
        ui.drop({ui.write("cars.csv", "true,predicted\nvan,bus\n")});
        QVERIFY(ui.plot().isVisible());
        ui.clickTab("reviewTabs", "Compare");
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
        std::vector<SampleModel::Item> items;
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
        model.setItems(run, items, false);
        for (int row = 0; row < 100; ++row)
            model.fetch(row);
        QVERIFY(settle(workspace));
        QCOMPARE(model.excerptAt(99).before, "Zoë saw ");
        QCOMPARE(model.excerptAt(99).marked, "New York");
        QVERIFY(model.cardAt(0) == nullptr);
        const EvaluationResult ofAnotherProject(evaluation);
        QCOMPARE(ofAnotherProject.number, run->number);
        QVERIFY(shelf.find(ofAnotherProject, 99) == nullptr);

        SampleList list(shelf, "words");
        list.showSamples("LOC → PER", run, items);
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
#include "tests/qt/drivers/project_driver.h"
