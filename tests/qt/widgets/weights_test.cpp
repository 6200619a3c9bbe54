#include "tests/qt/drivers/window_driver.h"
#include "widgets/common/banner.h"
#include "widgets/panels/modules/module_tree_model.h"
#include "widgets/panels/modules/module_tree_view.h"
#include "widgets/plots/heat_map.h"
#include "widgets/plots/histogram_plot.h"

#include <QAbstractItemModelTester>
#include <QComboBox>
#include <QTableView>
#include <QTest>

namespace moduscope::test {

/// Files of weights and the Module panel, in the window.
class WeightsTest : public QObject {
    Q_OBJECT
    std::unique_ptr<WindowDriver> m_ui;
    std::unique_ptr<QTemporaryDir> m_folder;

    QString currentPath() const
    {
        return m_ui->tree().currentIndex().data(ModuleTreeModel::PathRole).toString();
    }

private slots:
    void init()
    {
        m_ui = std::make_unique<WindowDriver>();
        m_folder = std::make_unique<QTemporaryDir>();
        for (QTableView* table : m_ui->window.findChildren<QTableView*>())
            new QAbstractItemModelTester(table->model(), table);
    }

    void cleanup() { m_ui.reset(); }

    void checkpointFreezesAndExports()
    {
        WindowDriver& ui = *m_ui;
        ui.open(fixture("training.ckpt"));
        VERIFY_CONTAINS(ui.label("outcome"), "inferred by name");
        VERIFY_CONTAINS(ui.label("totals"), "frozen state not recorded");
        ui.clickCheckBox("blocks.0");
        QCOMPARE(ui.ticks({"blocks", "blocks.0.conv", "fc"}), "~-x");
        VERIFY_CONTAINS(ui.banner(), "also has tensors"); // or the rows would move under the mouse

        const QString target = m_folder->filePath("frozen.safetensors");
        ui.chooseFromMenu("File", "Export");
        ui.answerExportDialog(target);
        ui.open(target);
        QCOMPARE(ui.ticks({"blocks", "blocks.0.conv", "fc"}), "~-x");
        ui.clickRow("blocks.0.conv");
        QCOMPARE(ui.cells("tensors", 3), QStringList({"frozen", "frozen"}));
    }

    void otherContentsAndNetworks()
    {
        WindowDriver& ui = *m_ui;
        ui.open(fixture("training.ckpt"));
        ui.clickTab("moduleLists", "Also in the file");
        QCOMPARE(ui.cells("contents", 1).value(ui.cells("contents", 0).indexOf("epoch")), "12");
        QTest::keyClick(&ui.find<QComboBox>("networkKey"), Qt::Key_Down);
        ui.wait();
        QCOMPARE(ui.label("moduleTitle"), "training.ckpt (PyTorch checkpoint, under 'ema')");
    }

    void droppedFolderOfShardsIsAModel()
    {
        m_ui->open(fixture("pt2.pt2"));
        m_ui->drop({fixture("shards")});
        QCOMPARE(m_ui->label("moduleTitle"), "shards (safetensors)");
        VERIFY_CONTAINS(m_ui->label("outcome"), "order of modules is unknown");
    }

    void facts_data() { addFormatRows(); }

    void facts()
    {
        QFETCH(QString, file);
        WindowDriver& ui = *m_ui;
        ui.open(fixture(file));
        ui.drop({fixture("batch.npy")});
        ui.clickRow("stem");
        const QJsonArray expected = expectedByPython("stem");
        QCOMPARE(ui.label("class"), expected[0].toString());
        QCOMPARE(ui.label("shapes"), "[2, 3, 8, 8] → [2, 4, 6, 6]");
        QCOMPARE(ui.label("flops"), QString::number(expected[1].toDouble() / 1000, 'f', 1) + " k");
        QCOMPARE(ui.label("size"),
                 "112 parameters, all trainable\n448 bytes of float32 weights\n1.2 kB of output");
        VERIFY_CONTAINS(ui.label("sourceLine"), "python/nets.py:");
    }

    void portraitHasPythonsValues()
    {
        WindowDriver& ui = *m_ui;
        ui.open(fixture("training.ckpt"));
        ui.clickRow("blocks.0");
        ui.clickCell("tensors", ui.cells("tensors", 0).indexOf("conv.weight"));
        VERIFY_CONTAINS(ui.label("tensorSummary"), "blocks.0.conv.weight  float32[4, 4, 3, 3]");

        std::vector<int64_t> counts;
        for (const QJsonValueRef count : expectedByPython("histogram"))
            counts.push_back(count.toInteger());
        QCOMPARE(ui.workspace.tensors.result()->histogram, counts);
        const auto& histogram = ui.find<HistogramPlot>("weightHistogram");
        const double lowest = ui.workspace.tensors.result()->statistics.finite->min;
        const QPoint firstBar(qRound(histogram.xAxis->coordToPixel(lowest)) + 1, 50);
        QVERIFY(histogram.describeAt(firstBar).startsWith(QString("%1 from").arg(counts.front())));

        const QJsonArray column = expectedByPython("column"); // weight[:, 1, 0, 2]
        auto& map = ui.find<HeatMap>("weightMap");
        map.replot();
        const QString tip = map.describeAt(map.centreOf({3, 11}).toPoint());
        QCOMPARE(tip.section(" = ", 0, 0), "[3, 1, 0, 2]");
        QCOMPARE(tip.section(" = ", 1).toFloat(), column[3].toString().toFloat());
        ui.clickTab("tensorViews", "Values");
        QCOMPARE(QJsonArray::fromStringList(ui.cells("values", 11)), column);
    }

    void healthRowsJumpToTheirModule()
    {
        WindowDriver& ui = *m_ui;
        ui.open(fixture("sick.pth"));
        WindowDriver::replaceText(ui.find<QWidget>("filter"), "stem");
        ui.clickTab("moduleLists", "Health (2)");
        QCOMPARE(ui.cells("health", 1),
                 QStringList({"NaN in 1 of 4 values", "Dead channels, 1 of 5: 2"}));
        ui.clickCell("health", 0);
        QCOMPARE(currentPath(), "blocks.1.bn");
        VERIFY_CONTAINS(ui.label("tensorSummary"), "blocks.1.bn.running_var");
        ui.press(Qt::Key_Down);
        QCOMPARE(currentPath(), "fc");

        ui.workspace.document.apply({{"scale", "fc", false, {{"factor", 0.0}}}});
        ui.wait();
        QCOMPARE(ui.cells("health", 1).value(1), "All zero");
    }

    void comparisonFollowsEdits()
    {
        WindowDriver& ui = *m_ui;
        ui.open(fixture("pt2.pt2"));
        ui.chooseFromMenu("File", "Compare with");
        ui.answerFileDialog(fixture("training.ckpt"));
        VERIFY_CONTAINS(ui.label("comparisonSummary"), "0 of 12 parameter tensors moved");
        QTest::keyClick(&ui.find<QComboBox>("comparisonKey"),
                        Qt::Key_Down); // its 'ema' has fc.weight halved
        ui.wait();
        const qsizetype row = ui.cells("comparison", 0).indexOf("fc");
        QCOMPARE(ui.cells("comparison", 1).value(row), "partly moved");
        ui.clickCell("comparison", row);
        QCOMPARE(currentPath(), "fc");

        ui.workspace.document.apply({{"scale", "fc", false, {{"factor", 0.5}}}});
        ui.wait();
        QCOMPARE(ui.cells("comparison", 1).value(row), "unchanged");

        ui.click("compareWithOwn");
        ui.wait();
        VERIFY_CONTAINS(ui.label("comparisonSummary"), "Against pt2.pt2: 1 of 12");
        const QHeaderView& header = *ui.find<QTableView>("comparison").horizontalHeader();
        for (int click = 0; click < 2; ++click) // the second sorts downwards
            QTest::mouseClick(header.viewport(), Qt::LeftButton, {},
                              {header.sectionViewportPosition(3) + 9, 5});
        QCOMPARE(ui.cells("comparison", 0).first(), "fc");
        ui.clickRow("stem");
        ui.clickCell("comparison", 0);
        QCOMPARE(currentPath(), "fc");
    }

    void fileThatShrinksGivesAMessage()
    {
        WindowDriver& ui = *m_ui;
        const QString path = m_folder->filePath("shrinking.pth");
        QVERIFY(QFile::copy(fixture("wide.pth"), path));
        ui.open(path);
        const Tensor values = ui.workspace.document.network()->tensor("fc.weight").value;
        QVERIFY(QFile::resize(path, 100));
        QCOMPARE(values.toFloats().back(), 0.0F); // read unguarded, as by a job that is under way

        ui.clickRow("fc");
        VERIFY_CONTAINS(ui.find<Banner>("tensorProblem").text(),
                        "shrinking.pth has changed since it was opened");
        ui.clickCheckBox("fc");
        ui.chooseFromMenu("File", "Export");
        ui.answerExportDialog(m_folder->filePath("out.pth"));
        VERIFY_CONTAINS(ui.banner(), "has changed since it was opened");
        QVERIFY(!QFile::exists(m_folder->filePath("out.pth")));
        QCOMPARE(ui.ticks({"fc"}), "-");
    }

    void fileThatIsReplacedStaysReadable()
    {
        const QString path = m_folder->filePath("replaced.pth");
        QVERIFY(QFile::copy(fixture("wide.pth"), path));
        m_ui->open(path);
        QVERIFY(QFile::remove(path) && QFile::copy(fixture("sick.pth"), path));
        m_ui->clickRow("fc");
        VERIFY_CONTAINS(m_ui->label("tensorSummary"), "min 1, max 1");
    }
};

const bool weightsRegistered = registerSuite<WeightsTest>("weights");

} // namespace moduscope::test

#include "weights_test.moc"
