#include "model/document/convert.h"
#include "model/formats/open.h"
#include "tests/qt/drivers/project_driver.h"
#include "widgets/plots/confusion_plot.h"

#include <QComboBox>
#include <QLineEdit>
#include <QSpinBox>

namespace moduscope::test {

/// What the window measures or asks for where nothing records it, and how it shows that.
class QuestionsTest : public QObject {
    Q_OBJECT

    std::unique_ptr<ProjectDriver> m_ui;

    const std::vector<RunPtr>& runs() const { return m_ui->workspace.evaluator.runs(); }

    void openDataDialog() const
    {
        m_ui->showPanel("Matrix");
        m_ui->use("dataSettings");
    }

    void evaluateWithMean(const QString& mean) const
    {
        openDataDialog();
        m_ui->type("mean", mean);
        m_ui->clickInDialog("OK");
        m_ui->press(Qt::Key_F5);
    }

private slots:
    void init() { m_ui = std::make_unique<ProjectDriver>(); }
    void cleanup() { m_ui.reset(); }

    void theDialogShowsTheValuesInEffect()
    {
        ProjectDriver& ui = *m_ui;
        ui.drop({fixture("sorted_shades.pt2"), fixture("shades")});
        VERIFY_CONTAINS(ui.label("dataNotes"), "was measured, and is ImageNet's");
        QCOMPARE(ui.problem("evaluationWarnings"), "");
        openDataDialog();
        const auto mean = [&ui] { return ui.find<QLineEdit>("mean").placeholderText(); };
        VERIFY_CONTAINS(mean(), "0.485");
        QCOMPARE(ui.find<QSpinBox>("crop").text(), "automatic: none");
        VERIFY_CONTAINS(ui.find<QComboBox>("normalisation").currentText(), "measured");

        ui.type("resize", "12");
        QTRY_VERIFY(ui.label("dataSummary").contains("resize to 12, centre crop 8"));

        QCOMPARE(ui.find<QSpinBox>("crop").text(), "automatic: 8 × 8");
        VERIFY_CONTAINS(mean(), "0.485");
    }

    void aBetterOrderIsOneClickAway()
    {
        ProjectDriver& ui = *m_ui;
        ui.drop({fixture("shades.pt2"), fixture("shades")});
        ui.press(Qt::Key_F5);
        QVERIFY(runs().empty());
        VERIFY_CONTAINS(ui.banner(), "where another scores 100.0%");
        QVERIFY(!ui.banner().contains("--"));
        ui.answer("Use the order that scores 100.0%");
        VERIFY_CONTAINS(ui.label("evaluationSummary"), "Accuracy 100.00% (48 of 48");
        QCOMPARE(join(runs().at(0)->evaluation.matrix.names), "night, dusk, fog, snow");
        QCOMPARE(ui.banner(), "");
    }

    void aGuessedOrderNamesNoPredictionUntilARunBearsItOut()
    {
        ProjectDriver& ui = *m_ui;
        ui.drop({fixture("sorted_shades.pt2"), fixture("shades")});
        ui.showPanel("Activations");
        QVERIFY(!ui.cells("predictions", 0).at(0).contains("dusk"));
        ui.press(Qt::Key_F5);
        ui.showPanel("Activations");
        QCOMPARE(ui.cells("predictions", 0).at(0), "✓ dusk");
    }

    void aTrialAsksAboutTheOrderAndLeavesNoNamesUnlessItIsKept()
    {
        ProjectDriver& ui = *m_ui;
        ui.drop({fixture("shades.pt2"), fixture("shades")});
        ui.showPanel("Trials");
        ui.use("startTrial");
        QVERIFY(runs().empty());
        ui.answer("Keep the guessed order");
        ui.use("startTrial");
        QCOMPARE(runs().size(), 1);
        ui.press(Qt::CTRL | Qt::Key_E);
        ui.answerExportDialog(ui.folder.filePath("out.pt2"));
        QVERIFY(openModel(toPath(ui.folder.filePath("out.pt2"))).origin().classNames.empty());
    }

    void aNormalisationThatCannotBeMeasuredIsAskedFor()
    {
        ProjectDriver& ui = *m_ui;
        ui.drop({fixture("named.pt2"), fixture("images")});
        ui.press(Qt::Key_F5);
        QVERIFY(runs().empty());
        ui.answer("Normalisation: 0.5, 0.5");
        ui.press(Qt::Key_F5);
        QCOMPARE(runs().back()->evaluation.preprocessing.value().mean,
                 (std::vector{0.5, 0.5, 0.5}));
    }

    void theOutputThatHoldsTheScoresIsAskedFor()
    {
        ProjectDriver& ui = *m_ui;
        ui.drop({fixture("two_heads.pt2"), fixture("two_heads.npz")});
        ui.press(Qt::Key_F5);
        QVERIFY(runs().empty());
        ui.answer("Output 2 (3 scores from shape)");
        VERIFY_CONTAINS(ui.label("evaluationSummary"), "Accuracy 100.00%");
        VERIFY_CONTAINS(ui.steps(), "scores");
    }

    void anExportKeepsWhatTheModelWasLastEvaluatedWith()
    {
        ProjectDriver& ui = *m_ui;
        ui.drop({fixture("shades.pt2"), fixture("shades")});
        ui.press(Qt::Key_F5);
        ui.answer("Use the order that scores 100.0%");
        ui.press(Qt::CTRL | Qt::Key_E);
        ui.answerExportDialog(ui.folder.filePath("out.pt2"));

        ui.drop({ui.folder.filePath("out.pt2"), fixture("shades")});
        ui.press(Qt::Key_F5);
        const Evaluation& result = runs().at(1)->evaluation;
        QCOMPARE(result.matrix.accuracy(), 1.0);
        QCOMPARE(result.matrix.names, runs().at(0)->evaluation.matrix.names);
        QCOMPARE(result.preprocessing.value().mean, (std::vector{0.485, 0.456, 0.406}));
        QVERIFY(!ui.label("dataNotes").contains("was measured"));
        ui.showPanel("Runs");
        QCOMPARE(ui.cells("runs", 5).at(1), "out.pt2");
    }

    void theBaselineHasTheSameDataAndPreprocessing()
    {
        ProjectDriver& ui = *m_ui;
        ui.drop({fixture("sorted_shades.pt2"), fixture("shades")});
        evaluateWithMean("0.45");
        evaluateWithMean("0.4");
        ui.scale("fc", "2");
        evaluateWithMean("0.45");
        ui.showPanel("Compare");
        VERIFY_CONTAINS(ui.find<QComboBox>("runBefore").currentText(), runs().at(0)->title());
        ui.showPanel("Runs");
        const QStringList differences = ui.cells("runs", 5);
        VERIFY_CONTAINS(differences.at(0), "mean 0.45,");
        VERIFY_CONTAINS(differences.at(1), "mean 0.4,");
        QCOMPARE(differences.at(2), differences.at(0));
        QVERIFY(!differences.at(0).contains("crop"));
    }

    void changedFilesAreReadAgain()
    {
        ProjectDriver& ui = *m_ui;
        ui.openCopies({"sorted_shades.pt2", "shades"}, ui.folder.path());
        ui.press(Qt::Key_F5);
        copyAll(fixture("shades/snow/3.png"), ui.folder.filePath("shades/night/0.png"));
        ui.press(Qt::Key_F5);
        VERIFY_CONTAINS(ui.label("evaluationSummary"), "(47 of 48");
        ui.showPanel("Runs");
        QCOMPARE(ui.cells("runs", 5),
                 QStringList({"version 1 of the data", "version 2 of the data"}));
    }

    void asManyClassesAsImageNet21k()
    {
        constexpr int classes = 21'843;
        QByteArray table = "true,predicted\n";
        for (int row = 0; row < 2 * classes; ++row)
            table += QString("%1,%2\n").arg(row % classes).arg(row < classes ? row : 7).toUtf8();
        ProjectDriver& ui = *m_ui;
        ui.drop({ui.write("many.csv", table)});
        VERIFY_CONTAINS(ui.label("evaluationSummary"), "(21,844 of 43,686");
        QCOMPARE(ui.plot().display()->source()->matrix.cells.size(), 2 * classes - 1);
        ui.pick("normalization", 1);
        QCOMPARE(ui.plot().colourBar().dataRange().upper, 1.0);
    }
};

const bool questionsRegistered = registerSuite<QuestionsTest>("questions");

} // namespace moduscope::test

#include "questions_test.moc"
