#include "tests/qt/drivers/review_driver.h"
#include "widgets/common/banner.h"
#include "widgets/plots/confusion_plot.h"

#include <QTabBar>

namespace moduscope::test {
namespace {

/// By id: <b>ant has 3 of 3 right, cat 1 of 4, and dog 1 of 2.
constexpr auto pets = "true,predicted,confidence,source\n"
                      "cat,dog,0.6,unsure\ncat,dog,0.9,<i>sure\ncat,cat,0.8,c\ncat,<b>ant,0.5,d\n"
                      "dog,dog,0.7,e\ndog,cat,0.55,f\n"
                      "<b>ant,<b>ant,0.99,g\n<b>ant,<b>ant,0.98,h\n<b>ant,<b>ant,0.97,i\n";

QByteArray npyOf(const QList<qint64>& values)
{
    const QByteArray header = "{'descr': '<i8', 'fortran_order': False, 'shape': ("
        + QByteArray::number(values.size()) + ",), }";
    return QByteArray("\x93NUMPY\x01\x00\x76\x00", 10) + header.leftJustified(117) + '\n'
        + QByteArray(reinterpret_cast<const char*>(values.data()), values.size() * 8);
}

} // namespace

/// The review of predictions that were made elsewhere, with no model open.
class PredictionsTest : public QObject {
    Q_OBJECT
    std::unique_ptr<ReviewDriver> m_ui;

    void drop(const QString& name, const QByteArray& content)
    {
        m_ui->drop({m_ui->write(name, content)});
        m_ui->watchModels();
    }

private slots:
    void init() { m_ui = std::make_unique<ReviewDriver>(); }
    void cleanup() { m_ui.reset(); }

    void cellsLeadToTheirSamples()
    {
        ReviewDriver& ui = *m_ui;
        drop("pets.csv", pets);
        VERIFY_CONTAINS(ui.label("evaluationSummary"), "5 of 9 samples");
        VERIFY_CONTAINS(ui.label("evaluationDetails"), "95% interval");
        QCOMPARE(ui.rowNames(), "<b>ant cat dog");
        ui.clickMatrix(1, 2);
        QCOMPARE(ui.samples(), QStringList({"90.0% · <i>sure", "60.0% · unsure"}));
        VERIFY_CONTAINS(
            ui.find<QListView>("cellSamples").model()->index(0, 0).data(Qt::ToolTipRole).toString(),
            "&lt;i&gt;sure");
        ui.press(Qt::Key_Left);
        ui.press(Qt::Key_Down);
        QCOMPARE(ui.label("cellSamplesHeading"), "dog → cat: 1 sample");

        ui.pick("classOrder", 1);
        QCOMPARE(ui.rowNames(), "cat dog <b>ant");
        ui.plot().setFocus();
        ui.press(Qt::Key_Up); // the selection has moved with its classes
        QCOMPARE(ui.label("cellSamplesHeading"), "cat → cat: 1 sample");

        const auto valueAt = [&ui](int row, int column) {
            return ui.plot().display()->labelAt(row, column);
        };
        for (const auto& [index, share] :
             {std::pair(1, "0.50"), {2, "0.67"}, {3, "0.22"}, {0, "2"}}) {
            ui.pick("normalization", index);
            QCOMPARE(valueAt(0, 1), share);
        }
        QCOMPARE(ui.plot().colourBar().dataRange().upper, 3);
        ui.click("hideDiagonal");
        QCOMPARE(ui.plot().colourBar().dataRange().upper, 2);
        QCOMPARE(ui.plot().grab().toImage().pixelColor(ui.plot().centreOf({2, 2}).toPoint()),
                 ui.plot().palette().base().color());
    }

    void reportSortsAndCalibrationIsBinned()
    {
        drop("pets.csv", pets);
        m_ui->showPanel("Classes");
        VERIFY_CONTAINS(m_ui->label("curvesHint"), "only predicted labels");
        m_ui->clickHeader("report", 2);
        QCOMPARE(m_ui->cells("report", 2),
                 QStringList({"0.2500", "0.5000", "1.0000", "", "0.5833", "0.5556"}));
        m_ui->clickCell("report", 1);
        m_ui->find<QTableView>("report").setFocus();
        m_ui->press(Qt::Key_Return);
        QCOMPARE(m_ui->label("cellSamplesHeading"), "dog → dog: 1 sample");
        m_ui->showPanel("Calibration");
        QCOMPARE(m_ui->cells("calibrationBins", 1).back(), "3");
    }

    void aThousandClassesCanBeSearched()
    {
        ReviewDriver& ui = *m_ui;
        QByteArray table = "label;pred\n777;124\n777;124\n300;900\n";
        for (int id = 0; id < 1000; ++id)
            table += QByteArray::number(id) + ';' + QByteArray::number(id) + '\n';
        ui.drop({ui.write("many.csv", table)});
        ui.clickMatrix(302, 902); // a pixel off
        QCOMPARE(ui.label("cellSamplesHeading"), "300 → 900: 1 sample");
        QCOMPARE(ui.cells("confusions", 0), QStringList({"777", "300"}));
        ui.clickCell("confusions", 0);
        QCOMPARE(ui.samples().size(), 2);
        QVERIFY(ui.rowNames().contains("776 777 778"));

        auto& search = ui.find<QLineEdit>("classSearch");
        QTest::keyClicks(&search, "900\r");
        QCOMPARE(ui.cells("confusions", 0), QStringList({"300"}));
        QVERIFY(ui.rowNames().contains("899 900 901"));
        QTest::keyClicks(&search, "x\r");
        QCOMPARE(ui.label("classesFound"), "No such class");

        ConfusionPlot& plot = ui.plot();
        const double left = plot.xAxis->range().lower;
        const QPoint from = plot.axisRect()->center();
        QTest::mousePress(&plot, Qt::LeftButton, {}, from);
        QTest::mouseMove(&plot, from + QPoint(90, 0));
        QTest::mouseRelease(&plot, Qt::LeftButton, {}, from + QPoint(90, 0));
        QVERIFY(plot.xAxis->range().lower < left);
        ui.wait();
        QCOMPARE(ui.label("cellSamplesHeading"), "900 → 900: 1 sample"); // a drag is no click
        QTest::keyClick(&plot, Qt::Key_Home);
        QTest::keyClick(&plot, Qt::Key_Plus);
        QCOMPARE(plot.xAxis->range().size(), 500);
    }

    void arraysTakeNamesAndAMap()
    {
        ReviewDriver& ui = *m_ui;
        const QString predicted = ui.write("a_pred.npy", npyOf({0, 1, 1, 1}));
        ui.drop({predicted, ui.write("b.npy", npyOf({0, 1, 2, 2}))});
        QCOMPARE(ui.describe(2, 1), "True: 2\nPredicted: 1\n2 samples (100.0% of the row)");

        ui.click("predictionSettings");
        WindowDriver::replaceText(ui.find<QLineEdit>("classNamesPath"),
                                  ui.folder.filePath("names.txt"));
        ui.clickInDialog("Open");
        VERIFY_CONTAINS(WindowDriver::dialog()->findChild<Banner*>()->text(), "names.txt");
        ui.write("names.txt", "cat\ndog\npuppy\n");
        WindowDriver::replaceText(ui.find<QLineEdit>("labelMapPath"),
                                  ui.write("map.json", R"({"puppy": "dog"})"));
        ui.clickInDialog("Open");
        QCOMPARE(ui.rowNames(), "cat dog");
        VERIFY_CONTAINS(ui.label("evaluationSummary"), "4 of 4");
    }

    void welcomePageAndMenuOpenThem()
    {
        ReviewDriver& ui = *m_ui;
        ui.drop({ui.write("other.csv", "a,b\n1,2\n")});
        VERIFY_CONTAINS(ui.banner(), "other.csv: it needs a header");
        ui.click("reviewPredictions");
        WindowDriver::replaceText(ui.find<QLineEdit>("predictionsPath"),
                                  ui.write("pets.csv", pets));
        ui.clickInDialog("Open");
        QCOMPARE(ui.rowNames(), "<b>ant cat dog");

        ui.open(fixture("training.ckpt")); // which cannot run
        ui.chooseFromMenu("File", "Open predictions");
        WindowDriver::replaceText(ui.find<QLineEdit>("predictionsPath"),
                                  ui.write("one.csv", "true,pred\n4,4\n"));
        ui.clickInDialog("Open");
        QCOMPARE(ui.rowNames(), "4");
        ui.showPanel("Compare");
        QVERIFY(ui.plot("difference").isVisible());
        QVERIFY(
            !ui.find<QPushButton>("fixedSamples").isVisible()); // they are not of the same samples
    }

    void twoRunsCompare()
    {
        ReviewDriver& ui = *m_ui;
        drop("before.csv", pets);
        ui.drop({ui.write(
            "after.csv",
            QByteArray(pets).replace("cat,dog,", "cat,cat,").replace("dog,dog,", "dog,cat,"))});
        ui.showPanel("Compare");
        VERIFY_CONTAINS(ui.label("runVerdict"), "55.56% → 66.67%. 2 fixed, 1 broken. McNemar");
        QCOMPARE(ui.describe(1, 2, "difference"), "True: cat\nPredicted: dog\n−2 samples");
        QCOMPARE(ui.plot("difference").colourBar().dataRange(), QCPRange(-2, 2));
        // Fewer cats are taken for dogs, and more for cats. Both are better, so both are blue.
        const auto isBlue = [&ui](int row, int column) {
            const QPoint beside =
                ui.plot("difference").centreOf({row, column}).toPoint() + QPoint(20, 20);
            const QColor colour = ui.plot("difference").grab().toImage().pixelColor(beside);
            return colour.blue() > colour.red();
        };
        QVERIFY(isBlue(1, 2) && isBlue(1, 1));
        QVERIFY(!isBlue(2, 1) && !isBlue(2, 2));
        QCOMPARE(ui.cells("classChanges", 2).front(), "−0.500");
        QCOMPARE(ui.changedSamples("fixedSamples"),
                 QStringList({"90.0% · dog\n→ cat · <i>sure", "60.0% · dog\n→ cat · unsure"}));
        ui.clickMatrix(2, 1, "difference");
        QCOMPARE(ui.changedSamples("fixedSamples").size(), 0);
        QCOMPARE(ui.changedSamples("brokenSamples").size(), 1);
        ui.save("Matrix as CSV", ".");
        VERIFY_CONTAINS(ui.read("Difference_Confusion_matrix_*.csv"), "cat,0,2,-2");

        ui.pick("runAfter", 0);
        VERIFY_CONTAINS(ui.label("runVerdict"), "1 fixed, 2 broken");
        ui.showPanel("Runs");
        ui.click("removeRun");
        QCOMPARE(ui.cells("runs", 6), QStringList({"after.csv"}));
        ui.click("removeRun");
        QVERIFY(ui.find<QPushButton>("tryDemo").isVisible());
    }

    void onlySharedSamplesCompare()
    {
        ReviewDriver& ui = *m_ui;
        drop("whole.csv", "true,pred\n0,0\n1,0\n1,1\n1,1\n");
        ui.drop({ui.write("start.csv", "true,pred\n0,0\n1,1\n")});
        ui.showPanel("Compare");
        VERIFY_CONTAINS(ui.label("runVerdict"), "50.00% → 100.00%. 1 fixed, 0 broken, of the 2");
        VERIFY_CONTAINS(ui.describe(1, 1, "difference"), "+1 sample");
    }

    void tagsGiveEntities()
    {
        drop("tags.csv",
             "sentence,true,pred\n0,B-PER,B-LOC\n0,I-PER,I-LOC\n0,O,O\n1,B-LOC,B-LOC\n1,O,B-PER\n");
        auto& kinds = m_ui->find<QTabBar>("entities");
        QTest::mouseClick(&kinds, Qt::LeftButton, {}, kinds.tabRect(1).center());
        m_ui->wait();
        m_ui->clickMatrix(1, 0);
        QCOMPARE(m_ui->label("cellSamplesHeading"), "PER → LOC: 1 entity");
        m_ui->showPanel("Classes");
        VERIFY_CONTAINS(m_ui->label("entitySummary"), "1 spurious");
        QCOMPARE(m_ui->cells("report", 1).mid(0, 2), QStringList({"0.5000", "0.0000"}));
    }

    void everythingCanBeSaved()
    {
        ReviewDriver& ui = *m_ui;
        drop("pets.csv", pets);
        ui.pick("normalization", 1);
        ui.save("Matrix as PDF", ".");
        QVERIFY(ui.read("Normalized_Confusion_matrix_*.pdf").startsWith("%PDF"));
        ui.save("Report as text", "r");
        VERIFY_CONTAINS(ui.read("r.txt"), "weighted avg");
        ui.save("Report as JSON", "r");
        QCOMPARE(QJsonDocument::fromJson(ui.read("r.json").toUtf8()).isObject(), true);
        ui.save("Report as CSV", "r");
        VERIFY_CONTAINS(ui.read("r.csv"), "macro avg,");
        ui.save("Predictions", "p");
        QVERIFY(ui.read("p.csv").startsWith("index,true,predicted,confidence,source"));
        ui.save("Review as one HTML", "page");
        QVERIFY(ui.read("page.html").contains(";ant") && !ui.read("page.html").contains("<b>ant"));
    }

    void drawsForTheCommandLine()
    {
        QJsonObject job{
            {"labels", QJsonArray{3, 8}},
            {"names", QJsonArray()},
            {"cells", QJsonArray{0, 1, 9}},
            {"normalization", "rows"},
            {"unit", "token"},
            {"outputs",
             QJsonArray{QJsonObject{{"format", "png"}, {"path", m_ui->folder.filePath("m.tmp")}}}}};
        QProcess process;
        QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
        environment.insert("QT_QPA_PLATFORM", "missing");
        process.setProcessEnvironment(environment);
        const auto run = [&] {
            process.start(QCoreApplication::applicationDirPath() + "/moduscope",
                          {"--draw-matrix", m_ui->write("job.json", QJsonDocument(job).toJson())});
            return process.waitForFinished() ? process.exitCode() : -1;
        };
        QCOMPARE(run(), 0);
        const QImage picture(m_ui->folder.filePath("m.tmp"), "PNG");
        QCOMPARE(picture.pixel(picture.width() * 3 / 4, picture.height() / 8), 0xfffde725);
        QCOMPARE(picture.pixel(picture.width() / 4, picture.height() * 3 / 4), 0xff440154);
        job["cells"] = QJsonArray{1, 2, 3};
        QCOMPARE(run(), 2);
        VERIFY_CONTAINS(QString(process.readAllStandardError()),
                        QRegularExpression("^moduscope: .*job.json: 'cells'.*\n$"));
    }
};

const bool predictionsRegistered = registerSuite<PredictionsTest>("predictions");

} // namespace moduscope::test

#include "predictions_test.moc"
