#include "model/document/convert.h"
#include "model/formats/open.h"
#include "tests/qt/drivers/review_driver.h"
#include "tests/qt/support.h"
#include "widgets/shell/workbench.h"

#include <QAbstractButton>
#include <QApplication>
#include <QComboBox>
#include <QDialog>
#include <QLineEdit>
#include <QTest>

namespace moduscope::test {

/// The three jobs, each from the start page and by keys alone.
class KeyboardTest : public QObject {
    Q_OBJECT

    std::unique_ptr<ReviewDriver> m_ui;

    void press(const QString& keys) const
    {
        for (const QString& key : keys.split(' '))
            m_ui->press(QKeySequence(key));
    }

    static void type(const QString& text) { QTest::keyClicks(QApplication::focusWidget(), text); }

    /// Presses `key` until the focus is on a widget of that name or in a dock of that name.
    void moveTo(const QString& name, const QString& key = "Tab") const
    {
        for (int presses = 0; presses < 40; ++presses) {
            const QWidget* focused = QApplication::focusWidget();
            if (focused != nullptr
                && (focused->objectName() == name
                    || m_ui->window.workbench().currentDock().objectName() == name))
                return;
            press(key);
        }
        fail(key.toStdString(), " does not reach ", name.toStdString());
    }

    void openFromTheStartPage() const
    {
        press("Return");
        m_ui->answerFileDialog(fixture("pt2.pt2"));
    }

private slots:
    void init() { m_ui = std::make_unique<ReviewDriver>(); }
    void cleanup() { m_ui.reset(); }

    void explore()
    {
        openFromTheStartPage();
        press("Down");
        QCOMPARE(m_ui->workspace.selection.current(), "stem");
        VERIFY_CONTAINS(m_ui->label("outputSummary"), "stem  float32[2, 4, 6, 6]");
        press("Ctrl+F");
        type("op:relu blocks.1\r");
        m_ui->wait();
        VERIFY_CONTAINS(m_ui->label("outputSummary"), "blocks.1.wrap_fn_relu_3");
        moveTo("activationsDock", "F6");
        press("Down");
        VERIFY_CONTAINS(m_ui->label("outputSummary"), "wrap_fn_relu_3/input");
    }

    void freezeAndExport()
    {
        openFromTheStartPage();
        press("Ctrl+2");
        moveTo("mapDock", "F6");
        press("Down Shift+Left Space");
        QCOMPARE(m_ui->ticks({"stem", "blocks", "fc"}), "--x");
        press("Ctrl+E Ctrl+A");
        type(m_ui->folder.filePath("frozen.pt2") + '\r');
        m_ui->wait();
        QCOMPARE(openModel(toPath(m_ui->folder.filePath("frozen.pt2"))).countParameters().trainable,
                 25);
    }

    void evaluateAndReview()
    {
        openFromTheStartPage();
        press("F5 Tab Return"); // the second of the empty matrix's offers
        m_ui->answerFileDialog(fixture("data.npz"));
        press("Return Right Down"); // its next offer is to evaluate
        VERIFY_CONTAINS(m_ui->label("evaluationSummary"), "of 40 samples");
        QVERIFY(m_ui->workspace.review.asked().cell.has_value());
    }

    void reviewTheDemo()
    {
        moveTo("tryDemo");
        press("Return");
        moveTo("matrixDock", "F6");
        press("Right Return Right");
        QCOMPARE(m_ui->workspace.review.position(), std::optional<size_t>(1));
        press("Ctrl+G");
        VERIFY_CONTAINS(m_ui->label("gradCamOf"), ", at layer2");
    }

    void aModelByName()
    {
        moveTo("modelName");
        type("google/vit-base-patch16-224\r");
        QCOMPARE(m_ui->find<QLineEdit>("name").text(), "google/vit-base-patch16-224");
        QCOMPARE(m_ui->find<QComboBox>("source").currentText(), "Hugging Face");
    }
};

const bool keyboardRegistered = registerSuite<KeyboardTest>("keyboard");

} // namespace moduscope::test

#include "keyboard_test.moc"
