#include "model/document/convert.h"
#include "model/runtime/device_status.h"
#include "model/transforms/transform.h"
#include "tests/qt/drivers/review_driver.h"
#include "widgets/plots/confusion_plot.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QSignalSpy>
#include <QSpinBox>
#include <QTextDocumentFragment>

#include <future>

namespace moduscope::test {

/// Live evaluation, the cache's controls and the device picker, in the window.
class LiveTest : public QObject {
    Q_OBJECT

    std::unique_ptr<ReviewDriver> m_ui;

    Evaluator& evaluator() const { return m_ui->workspace.evaluator; }

    /// "1 3": the numbers of the runs that are listed.
    QString numbers() const
    {
        QStringList all;
        for (const RunPtr& run : evaluator().runs())
            all.append(QString::number(run->number));
        return all.join(' ');
    }

    void click(const QString& name) const
    {
        m_ui->click(name);
        m_ui->wait();
    }

    void negateHead() const
    {
        m_ui->clickRow("fc");
        m_ui->chooseFromMenu("Transform", toQt(transformNamed("scale").title));
        WindowDriver::replaceText(m_ui->find<QLineEdit>("factor"), "-2");
        m_ui->clickInDialog("Apply");
    }

    /// Holds the long lane until the result is set or destroyed.
    std::promise<void> holdRuns() const
    {
        std::promise<void> gate;
        m_ui->workspace.jobs.start(
            Jobs::Lane::Long, {},
            [opened = gate.get_future().share()](const Progress&) {
                opened.wait();
                return true;
            },
            [](const Outcome<bool>&) {});
        return gate;
    }

    void pressWithoutWaiting(const QKeySequence& keys) const
    {
        QTest::keySequence(&m_ui->window, keys);
    }

private slots:
    void init()
    {
        m_ui = std::make_unique<ReviewDriver>();
        m_ui->drop({fixture("pt2.pt2"), fixture("data.npz")});
    }

    void cleanup() { m_ui.reset(); }

    void matrixAndDifferenceFollowEdits()
    {
        click("live");
        m_ui->watchModels();
        QCOMPARE(numbers(), "1");
        QCOMPARE(m_ui->label("runNotes"), "");
        const RunPtr first = evaluator().result();

        negateHead();
        QCOMPARE(numbers(), "1 2");
        QCOMPARE(m_ui->label("runNotes"), "Only the edited part ran again.");
        const Workspace& workspace = m_ui->workspace;
        const Evaluation fresh =
            evaluate(*workspace.document.network(), *workspace.data.dataset(), {});
        QVERIFY(fresh.matrix.cells != first->evaluation.matrix.cells);
        QVERIFY(m_ui->plot().display()->source()->matrix.cells == fresh.matrix.cells);
        VERIFY_CONTAINS(m_ui->label("liveChange"),
                        "against run 1: " + toQt(compareRuns(first->evaluation, fresh).verdict));

        m_ui->clickCheckBox("stem");
        m_ui->press(QKeySequence::Undo);
        QCOMPARE(numbers(), "1 2"); // neither the freeze nor its undo

        m_ui->showPanel("Compare");
        m_ui->press(QKeySequence::Undo);
        QCOMPARE(numbers(), "1 3");
        VERIFY_CONTAINS(m_ui->label("runVerdict"), "0 fixed, 0 broken");
        click("keepRun");
        m_ui->press(Qt::CTRL | Qt::Key_Y);
        m_ui->showPanel("Runs");
        QCOMPARE(numbers(), "1 3 4");
        QCOMPARE(m_ui->cells("runs", 1), QStringList({"⚠ stale", "⚠ stale", "current, live"}));

        m_ui->press(Qt::SHIFT | Qt::Key_F5);
        QVERIFY(!m_ui->find<QCheckBox>("live").isChecked());
        m_ui->press(QKeySequence::Undo);
        QCOMPARE(numbers(), "1 3 4");
    }

    void newestRequestWinsButTheBaselineIsFinished()
    {
        negateHead();
        QSignalSpy starts(&evaluator(), &Evaluator::started);
        std::promise<void> gate = holdRuns();
        m_ui->click("live");
        QVERIFY(starts.wait());
        pressWithoutWaiting(QKeySequence::Undo);
        QCOMPARE(starts.count(), 1);
        gate.set_value();
        m_ui->wait();
        QCOMPARE(numbers(), "1 2");
        QCOMPARE(evaluator().runs().front()->steps.size(), 1);

        gate = holdRuns();
        for (const Qt::Key key : {Qt::Key_Y, Qt::Key_Z, Qt::Key_Y}) {
            pressWithoutWaiting(Qt::CTRL | key);
            QVERIFY(starts.wait());
        }
        QCOMPARE(starts.count(), 5);
        gate.set_value();
        m_ui->wait();
        QCOMPARE(numbers(), "1 3");
        QVERIFY(!evaluator().isStale());

        gate = holdRuns();
        pressWithoutWaiting(QKeySequence::Undo);
        QVERIFY(starts.wait());
        m_ui->click("cancel");
        gate.set_value();
        m_ui->wait();
        m_ui->clickCheckBox("stem");
        QCOMPARE(numbers(), "1 3");
        QVERIFY(evaluator().isStale());
    }

    void budgetAndExactTakeEffect()
    {
        const auto evaluated = [this]() -> const Evaluation& {
            m_ui->press(Qt::Key_F5);
            return evaluator().result()->evaluation;
        };
        // Gives what the dialog says of the cache afterwards.
        const auto prefer = [this](const std::function<void()>& change) {
            m_ui->press(Qt::CTRL | Qt::Key_Comma);
            change();
            const QString use = m_ui->label("cacheUse").section('.', 0, 0);
            m_ui->clickInDialog("Close");
            return use;
        };
        const auto setBudget = [&](const QString& size) {
            return prefer([&] {
                m_ui->find<QSpinBox>("cacheBudget").setFocus();
                WindowDriver::replaceText(m_ui->find<QSpinBox>("cacheBudget"), size);
                QTest::keyClick(&m_ui->find<QSpinBox>("cacheBudget"), Qt::Key_Tab);
            });
        };
        QCOMPARE(prefer([] {}), "0 MiB in use");
        QVERIFY(!evaluated().usedCache);
        QCOMPARE(setBudget("64"), "1 MiB in use");
        QVERIFY(evaluated().usedCache);
        prefer([this] {
            click("advanced");
            click("exact");
        });
        QVERIFY(!evaluated().wasOptimised);
        prefer([this] { click("exact"); });

        const std::weak_ptr<EvaluationCache> old = evaluator().options().cache;
        m_ui->drop({fixture("traced.pt"), fixture("data.npz")});
        QVERIFY(old.expired());
        QCOMPARE(evaluator().cache().budget(), 64 << 20);
        evaluated();
        QCOMPARE(setBudget("0"), "0 MiB in use");
        evaluated();
        QVERIFY(!evaluated().usedCache);
    }

    void devicesTellTheirFreeMemory()
    {
        const auto& box = m_ui->find<QComboBox>("device");
        const QString cpu = QTextDocumentFragment::fromHtml(
                                box.itemData(box.findData("cpu"), Qt::ToolTipRole).toString())
                                .toPlainText();
        QVERIFY2(cpu.startsWith("cpu: ") && cpu.endsWith("B free"), qPrintable(cpu));
        const DeviceStatus status = statusOf({});
        QVERIFY(status.freeBytes > 0 && status.freeBytes < status.totalBytes);
        QCOMPARE(toQt(statusOf({"cuda:999"}).text()), "cuda:999");

        m_ui->pick("precision", 1);
        QCOMPARE(m_ui->workspace.data.runOptions().precision, Precision::BFloat16);
        QVERIFY(m_ui->workspace.data.runOptions().device == availableDevices().front());
    }
};

const bool liveRegistered = registerSuite<LiveTest>("live");

} // namespace moduscope::test

#include "live_test.moc"
