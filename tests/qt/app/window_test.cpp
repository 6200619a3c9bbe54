#include "tests/qt/drivers/review_driver.h"
#include "widgets/common/banner.h"
#include "widgets/plots/confusion_plot.h"

namespace moduscope::test {

class WindowTest : public QObject {
    Q_OBJECT
    std::unique_ptr<ReviewDriver> m_ui;
    std::unique_ptr<QTemporaryDir> m_folder;

    static QWidget& field(const char* name)
    {
        return *WindowDriver::dialog()->findChild<QWidget*>(name);
    }

private slots:
    void init()
    {
        m_ui = std::make_unique<ReviewDriver>();
        m_folder = std::make_unique<QTemporaryDir>();
    }

    void cleanup() { m_ui.reset(); }

    void wholeLoop_data() { addFormatRows(); }

    void wholeLoop()
    {
        QFETCH(QString, file);
        WindowDriver& ui = *m_ui;
        ui.open(fixture(file));
        ui.clickCheckBox("blocks.0");
        QCOMPARE(ui.ticks({"blocks", "blocks.0.conv", "blocks.1.conv"}), "~-x");

        ui.clickRow("blocks.1");
        ui.chooseFromMenu("Transform", "Replace activation");
        QTest::keyClicks(&field("name"), "swiglu");
        ui.clickInDialog("Apply");
        ui.chooseFromMenu("Transform", "Scale weights");
        WindowDriver::replaceText(field("factor"), "7");
        ui.press(Qt::Key_Return);
        QCOMPARE(ui.label("outcome"), "Scaled 2 tensors by 7.");
        ui.press(QKeySequence::Undo);
        ui.clickTool("Undo");
        ui.clickTool("Redo");
        QCOMPARE(ui.workspace.document.undoStack().undoText(), "activation blocks.1 (name swiglu)");

        ui.chooseFromMenu("File", "Open data file");
        ui.answerFileDialog(fixture("data.npz"));
        ui.showPanel("Activations");
        QTest::keyClick(&ui.find<QSpinBox>("sample"), Qt::Key_Up);
        ui.wait();
        VERIFY_CONTAINS(ui.label("outputSummary"), "blocks.1  float32[1, 4, 6, 6]");
        const std::vector<float> captured =
            ui.workspace.preview.result()->outputs.at(0).value.toFloats();
        const QJsonArray block = expectedByPython("block");
        QCOMPARE(std::ssize(captured), block.size());
        for (int i = 0; i < block.size(); ++i)
            QVERIFY(std::abs(captured[i] - block[i].toDouble()) < 1e-4);

        ui.click("runEvaluation");
        ui.wait();
        auto& plot = ui.find<ConfusionPlot>("matrix");
        QVERIFY(plot.isVisible());
        plot.replot();
        const QJsonArray confusion = expectedByPython("confusion");
        for (int i = 0; i < 25; ++i) {
            const QString cell = plot.describeAt(plot.centreOf({i / 5, i % 5}).toPoint());
            VERIFY_CONTAINS(cell, QString("\n%1 sample").arg(confusion[i].toInt()));
        }

        const QString target = m_folder->filePath("out." + QFileInfo(file).suffix());
        QVERIFY(ui.workspace.project.unsavedWork().hasChanges);
        ui.chooseFromMenu("File", "Export");
        ui.answerExportDialog(target);
        VERIFY_CONTAINS(ui.label("outcome"), "frozen state and outputs");
        QVERIFY(!ui.workspace.project.unsavedWork().hasChanges);
        QCOMPARE(objectionsOfPython("confirm", target), "");
    }

    void demoGivesAMatrixInOneClick()
    {
        m_ui->click("tryDemo");
        m_ui->wait();
        auto& plot = m_ui->find<ConfusionPlot>("matrix");
        QVERIFY(plot.isVisible());
        VERIFY_CONTAINS(m_ui->label("evaluationSummary"),
                        QRegularExpression(R"(9\d\d of 1,000 samples\) on c)"));
        VERIFY_CONTAINS(m_ui->label("dataNotes"), "Zalando Research");
        QCOMPARE(m_ui->find<QTableView>("report").model()->index(9, 0).data(),
                 "Ankle boot (label id: 9)");
        QCOMPARE(m_ui->find<QComboBox>("device").currentData().toString().toStdString(),
                 chooseDevice("auto").name);

        m_ui->pick("normalization", 1);
        QCOMPARE(plot.colourBar().dataRange().upper, 1.0);
        m_ui->save("Matrix as PNG", m_folder->path());
        QCOMPARE(QDir(m_folder->path()).entryList({"Normalized_Confusion_matrix_*.png"}).size(), 1);
        m_ui->save("Copy the report");
        VERIFY_CONTAINS(QGuiApplication::clipboard()->text(), "weighted avg");
    }

    void droppedFilesAndDataSettings()
    {
        m_ui->drop({fixture("images"), fixture("traced.pt")});
        VERIFY_CONTAINS(m_ui->label("dataNotes"), "a = 0, b = 1");
        m_ui->click("dataSettings");
        WindowDriver::replaceText(field("mean"), "0.5;0.5");
        m_ui->clickInDialog("OK");
        VERIFY_CONTAINS(WindowDriver::dialog()->findChild<Banner*>()->text(),
                        "not a list of numbers");
        WindowDriver::replaceText(field("mean"), "0.5, 0.5");
        m_ui->clickInDialog("OK");
        VERIFY_CONTAINS(WindowDriver::dialog()->findChild<Banner*>()->text(), "2 values");
        WindowDriver::replaceText(field("mean"), "0.5");
        m_ui->clickInDialog("OK");
        VERIFY_CONTAINS(m_ui->label("dataNotes"), "mean 0.5,0.5,0.5");
        m_ui->press(Qt::Key_F5);
        VERIFY_CONTAINS(m_ui->label("evaluationSummary"), "of 10 samples");

        m_ui->chooseFromMenu("Transform", "Scale weights");
        m_ui->clickInDialog("Apply");
        VERIFY_CONTAINS(m_ui->label("evaluationSummary"), "Out of date");

        m_ui->drop({fixture("images/a/0.png")});
        QCOMPARE(m_ui->workspace.preview.result()->shapes["stem"], "[1, 4, 6, 6]");
    }

    void errorsAppearInPlaceAndLoseNothing()
    {
        m_ui->open(fixture("scripted.pt"));
        VERIFY_CONTAINS(m_ui->label("activationsHint"), "no example input");
        m_ui->clickCheckBox("fc");
        m_ui->open(fixture("data.npz"));
        m_ui->clickInDialog("Discard edits");
        VERIFY_CONTAINS(m_ui->banner(), "data.npz: this is not a model");

        m_ui->drop({fixture("data.npz")});
        m_ui->drop({fixture("wrong.npz")});
        VERIFY_CONTAINS(m_ui->label("dataNotes"), "[40, 3, 8, 8]");
        VERIFY_CONTAINS(m_ui->banner(), "wrong.npz: the forward pass failed in stem");

        m_ui->chooseFromMenu("Transform", "Freeze");
        WindowDriver::replaceText(field("select"), "stme");
        m_ui->clickInDialog("Apply");
        VERIFY_CONTAINS(WindowDriver::dialog()->findChild<Banner*>()->text(), "'stem'");
        m_ui->press(Qt::Key_Escape);
        QCOMPARE(m_ui->ticks({"stem", "fc"}), "x-");
        QVERIFY(m_ui->window.isWindowModified());
    }

    void oneFailureAmongDroppedFilesStaysUp()
    {
        m_ui->drop({fixture("pt2.pt2"), fixture("expected.json"), fixture("data.npz")});
        QVERIFY(m_ui->workspace.data.dataset());
        VERIFY_CONTAINS(m_ui->banner(), "expected.json: a recipe looks like");
        m_ui->clickCheckBox("fc");
        QCOMPARE(m_ui->banner(), "");
    }

    void evaluationCanBeCancelledAndDoesNotBlockEdits()
    {
        m_ui->drop({fixture("endless.pt"), fixture("data.npz")});
        m_ui->click("evaluateButton");
        QTRY_VERIFY(m_ui->find<QProgressBar>().isVisible()
                    && m_ui->find<QProgressBar>().maximum() > 0);
        m_ui->workspace.document.apply({{"freeze"}});
        QTRY_VERIFY(m_ui->window.isWindowModified());
        m_ui->click("cancel");
        m_ui->wait();
        QCOMPARE(m_ui->label("outcome"), "The evaluation was cancelled.");
        VERIFY_CONTAINS(m_ui->banner(), "no parameters"); // the edit's warning, and no error
        QVERIFY(m_ui->find<QPushButton>("evaluateButton").isEnabled());
    }

    void closingWithUnsavedEditsAsksFirst()
    {
        m_ui->open(fixture("pt2.pt2"));
        m_ui->clickCheckBox("fc");
        m_ui->press(Qt::CTRL | Qt::Key_Q);
        m_ui->clickInDialog("Cancel");
        QVERIFY(m_ui->window.isVisible());

        m_ui->press(Qt::CTRL | Qt::Key_Q);
        m_ui->clickInDialog("Export");
        m_ui->answerExportDialog(m_folder->filePath("wrong.bin"));
        m_ui->clickInDialog("Cancel");
        QVERIFY(m_ui->window.isVisible());

        m_ui->press(Qt::CTRL | Qt::Key_Q);
        m_ui->clickInDialog("Export");
        m_ui->answerExportDialog(m_folder->filePath("kept"));
        QVERIFY(QFile::exists(m_folder->filePath("kept.pt2")));
        QVERIFY(!m_ui->window.isVisible());
    }

    void closingCanSaveARecipe()
    {
        m_ui->open(fixture("pt2.pt2"));
        m_ui->clickCheckBox("fc");
        m_ui->press(Qt::CTRL | Qt::Key_Q);
        m_ui->clickInDialog("Save recipe");
        m_ui->answerFileDialog(m_folder->filePath("kept"));
        QVERIFY(!m_ui->window.isVisible());

        m_ui.reset();
        m_ui = std::make_unique<ReviewDriver>();
        m_ui->open(fixture("traced.pt"));
        m_ui->chooseFromMenu("File", "Apply recipe");
        m_ui->answerFileDialog(m_folder->filePath("kept.json"));
        QCOMPARE(m_ui->ticks({"stem", "fc"}), "x-");
    }

    void closingCanDiscard()
    {
        m_ui->open(fixture("pt2.pt2"));
        m_ui->clickCheckBox("fc");
        m_ui->press(Qt::CTRL | Qt::Key_Q);
        m_ui->clickInDialog("Discard edits");
        QVERIFY(!m_ui->window.isVisible());
    }
};

const bool windowRegistered = registerSuite<WindowTest>("window");

} // namespace moduscope::test

#include "window_test.moc"
