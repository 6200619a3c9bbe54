#include "model/document/convert.h"
#include "model/graph/program.h"
#include "tests/qt/drivers/window_driver.h"
#include "widgets/common/banner.h"
#include "widgets/dialogs/transform_dialog.h"
#include "widgets/panels/map/parameter_map.h"
#include "widgets/panels/modules/module_tree_view.h"

#include <QSignalSpy>
#include <QtWidgets>

namespace moduscope::test {

/// The transform dialog and its preview.
class DraftTest : public QObject {
    Q_OBJECT
    std::unique_ptr<WindowDriver> m_ui;

    StepDraft& draft() const { return m_ui->workspace.draft; }
    static QString banner() { return WindowDriver::dialog()->findChild<Banner*>()->text(); }

    void type(const char* field, const QString& text)
    {
        WindowDriver::replaceText(*WindowDriver::dialog()->findChild<QLineEdit*>(field), text);
        m_ui->waitForDraft();
    }

    /// For each path "x" if it is touched, "~" if something inside it is, and otherwise "-".
    QString marks(const QStringList& paths) const
    {
        QString result;
        for (const QString& path : paths)
            result += "-~x"[int(m_ui->tree().markAt(m_ui->row(path)))];
        return result;
    }

    bool isDimmed(const QString& name) const
    {
        return m_ui->find<ParameterMap>().isDimmed(m_ui->cellOf(name));
    }

private slots:
    void init()
    {
        m_ui = std::make_unique<WindowDriver>();
        m_ui->open(fixture("pt2.pt2"));
    }

    void cleanup() { m_ui.reset(); }

    void marksWhatChangesAndStaysOutOfTheWay()
    {
        const QStringList paths = {"stem", "blocks", "blocks.1.conv", "blocks.1.bn",
                                   "blocks.0.conv"};
        m_ui->clickRow("blocks.1");
        m_ui->chooseFromMenu("Transform", "Prune weights");
        QCOMPARE(marks(paths), "-~x--");
        QVERIFY(!isDimmed("blocks.1.conv.weight"));
        QVERIFY(isDimmed("blocks.1.conv.bias") && isDimmed("stem"));
        const QWidget& tree = m_ui->tree();
        QVERIFY(WindowDriver::dialog()->x() > tree.mapToGlobal(tree.rect().topRight()).x());

        type("select", "stem");
        QCOMPARE(marks(paths), "x----");
        m_ui->clickInDialog("Cancel");
        QCOMPARE(marks(paths), "-----");
        QVERIFY(!isDimmed("fc"));
        QCOMPARE(m_ui->workspace.document.network(), m_ui->workspace.document.original());
    }

    void marksModulesThatAreReplaced()
    {
        m_ui->clickRow("blocks.0");
        m_ui->chooseFromMenu("Transform", "Replace activation");
        QCOMPARE(marks({"blocks.0.act", "blocks.0.conv", "blocks.1.act"}), "x--");
        m_ui->click("advanced");
        QCoreApplication::processEvents();
        m_ui->click("leaf_only");
        m_ui->waitForDraft();
        QCOMPARE(marks({"blocks.0.act"}), "-");
    }

    void marksTheSelectionIfOnlyTheProgramChanges()
    {
        const Network& before = *m_ui->workspace.document.network();
        const Selection selection = Selector("drop").select(before);
        Network after = before;
        QVERIFY(touchedBetween(before, after, selection).nodes != selection.covered);
        after.setProgram(before.program().rewritten({}));
        QVERIFY(touchedBetween(before, after, selection).nodes == selection.covered);
    }

    void scrollsToMarksThatAreOutOfView()
    {
        m_ui->tree().setFixedHeight(100);
        m_ui->clickRow("stem");
        m_ui->chooseFromMenu("Transform", "Freeze");
        const auto isInView = [&] {
            return m_ui->tree()
                .visualRect(m_ui->row("fc"))
                .intersects(m_ui->tree().viewport()->rect());
        };
        QVERIFY(!isInView());
        type("select", "fc");
        QVERIFY(isInView());
    }

    void outputChangeMatchesPython()
    {
        const QJsonArray expected = expectedByPython("negated");
        m_ui->clickRow("fc");
        m_ui->chooseFromMenu("Transform", "Scale weights");
        type("factor", "-9");
        type("tensor", "*");
        const QString text = m_ui->label("draftOutput");
        VERIFY_CONTAINS(text, "Shape [2, 5], unchanged");
        VERIFY_CONTAINS(text,
                        QString("Largest difference %1,").arg(expected[0].toDouble(), 0, 'g', 3));
        VERIFY_CONTAINS(
            text, QString("Top class %1 → %2").arg(expected[1].toInt()).arg(expected[2].toInt()));

        const Snapshot tried = draft().result()->applied->after;
        m_ui->clickInDialog("Apply");
        QCOMPARE(m_ui->workspace.document.network(), tried);
    }

    void showsCountsAndFollowsEdits()
    {
        m_ui->clickRow("blocks");
        m_ui->chooseFromMenu("Transform", "Freeze");
        QCOMPARE(m_ui->label("draftSummary"), "Froze 312 parameters.");
        QCOMPARE(m_ui->label("draftTrainable"), "449 → 137  (−312)");
        QCOMPARE(m_ui->label("draftOutput"), "Unchanged");
        m_ui->clickCheckBox("blocks.0");
        m_ui->waitForDraft();
        QCOMPARE(m_ui->label("draftTrainable"), "293 → 137  (−156)");
        QCOMPARE(marks({"blocks.0.conv", "blocks.1.conv"}), "-x");
    }

    void showsTensorsThatGo()
    {
        m_ui->open(fixture("winding.pt2"));
        m_ui->clickRow("slopes");
        m_ui->chooseFromMenu("Transform", "Replace activation");
        VERIFY_CONTAINS(m_ui->label("draftParameters"), "(−8)");
        VERIFY_CONTAINS(m_ui->label("draftSize"), "(−32 bytes)");
        QVERIFY(!isDimmed("slopes.weight"));
        m_ui->clickInDialog("Apply");
        QCOMPARE(m_ui->cellOf("").portion.parameters,
                 m_ui->workspace.document.original()->countParameters().total - 8);
    }

    void typingMakesOneDraftAndApplyTakesTheNewest()
    {
        m_ui->chooseFromMenu("Transform", "Scale weights");
        auto& factor = *WindowDriver::dialog()->findChild<QLineEdit*>("factor");
        const QSignalSpy results(&draft(), &StepDraft::resultChanged);
        QTest::keyClicks(&factor, "1234");
        m_ui->waitForDraft();
        QCOMPARE(results.size(), 1);
        QTest::keyClicks(&factor, "5");
        m_ui->press(Qt::Key_Return);
        QCOMPARE(m_ui->steps(), "scale all (factor 12345)");
    }

    void failingStepKeepsTheDialogOpen()
    {
        m_ui->clickRow("drop");
        m_ui->chooseFromMenu("Transform", "Scale weights");
        VERIFY_CONTAINS(banner(), "no floating-point tensor");
        m_ui->clickInDialog("Apply");
        VERIFY_CONTAINS(banner(), "no floating-point tensor");
        type("factor", "1,5");
        m_ui->clickInDialog("Apply");
        VERIFY_CONTAINS(banner(), "must be a number");
        type("factor", "2");
        type("select", "fc");
        QCOMPARE(banner(), "");
        QCOMPARE(m_ui->steps(), "");
    }

    void largeSelectionIsNotTriedUnasked()
    {
        m_ui->open(fixture("large.safetensors"));
        m_ui->chooseFromMenu("Transform", "Scale weights");
        VERIFY_CONTAINS(m_ui->label("draftSummary"), "may need as much memory");
        type("tensor", "bias");
        m_ui->clickInDialog("Preview anyway");
        VERIFY_CONTAINS(m_ui->label("draftSummary"), "Scaled 1 tensor");
        VERIFY_CONTAINS(m_ui->label("draftOutput"), "cannot run");
    }

    void pathsCanBeBrowsedFor()
    {
        (new TransformDialog(transformNamed("load_weights"), m_ui->workspace.document,
                             m_ui->workspace.data, m_ui->workspace.draft, ".", &m_ui->window))
            ->show();
        m_ui->clickInDialog("Browse");
        m_ui->answerFileDialog(fixture("sick.pth"));
        m_ui->waitForDraft();
        VERIFY_CONTAINS(m_ui->label("draftOutput"), "NaN or infinity");
    }

    void menuFollowsWhatTheFileCanTake()
    {
        m_ui->open(fixture("training.ckpt"));
        for (const Transform& transform : allTransforms()) {
            if (const auto* action = m_ui->window.findChild<QAction*>(toQt(transform.name))) {
                QCOMPARE(action->isEnabled(), !transform.needsProgram);
                QCOMPARE(action->text().contains("needs a forward pass"), transform.needsProgram);
            }
        }
    }
};

const bool draftRegistered = registerSuite<DraftTest>("draft");

} // namespace moduscope::test

#include "draft_test.moc"
