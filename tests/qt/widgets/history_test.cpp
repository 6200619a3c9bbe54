#include "tests/qt/drivers/window_driver.h"

#include <QAbstractItemModelTester>
#include <QSignalSpy>
#include <QtWidgets>

namespace moduscope::test {

class HistoryTest : public QObject {
    Q_OBJECT
    std::unique_ptr<WindowDriver> m_ui;
    QListView* m_list = nullptr;

    Document& document() const { return m_ui->workspace.document; }
    QModelIndex row(int number) const { return m_list->model()->index(number, 0); }

    QString listed() const
    {
        QStringList rows;
        for (int number = 1; number < m_list->model()->rowCount(); ++number)
            rows << QString::number(number) + ' ' + row(number).data().toString();
        return rows.join("; ");
    }

    QPoint centreOf(int number) const
    {
        m_list->scrollTo(row(number));
        return m_list->visualRect(row(number)).center();
    }

    void select(int number)
    {
        QTest::mouseClick(m_list->viewport(), Qt::LeftButton, {}, centreOf(number));
    }

    void scale(const char* selector, double factor)
    {
        document().apply({{"scale", selector, false, {{"factor", factor}}}});
        m_ui->wait();
    }

    float factorOf(const char* tensor) const
    {
        return document().network()->tensor(tensor).value.toFloats()[0]
            / document().original()->tensor(tensor).value.toFloats()[0];
    }

private slots:
    void init()
    {
        m_ui = std::make_unique<WindowDriver>();
        m_ui->open(fixture("pt2.pt2"));
        m_list = &m_ui->find<QListView>("history");
        new QAbstractItemModelTester(m_list->model(), m_list);
    }

    void cleanup() { m_ui.reset(); }

    void switchingOffReplaysLaterStepsAndUndoes()
    {
        scale("fc", 2);
        scale("fc", 4);
        const Snapshot both = document().network();
        m_ui->clickBox(*m_list, row(1));
        QCOMPARE(factorOf("fc.weight"), 4.0F);
        QCOMPARE(listed(), "1 scale fc (factor 2) (off); 2 scale fc (factor 4)");
        QCOMPARE(m_ui->label("outcome"), "Switched off step 1, and replayed 1 later step.");
        select(1);
        m_ui->press(Qt::Key_Space);
        QCOMPARE(factorOf("fc.weight"), 8.0F);
        m_ui->press(QKeySequence::Undo);
        m_ui->press(QKeySequence::Undo);
        QCOMPARE(document().network(), both);
    }

    void removesByKeyButtonAndMenu()
    {
        for (const char* path : {"stem", "blocks.0", "blocks.1", "fc"})
            m_ui->clickCheckBox(path);
        select(1);
        m_ui->press(QKeySequence::Delete);
        QCOMPARE(listed(), "1 freeze blocks.0; 2 freeze blocks.1; 3 freeze fc");
        select(2);
        m_ui->click("removeStep");
        m_ui->wait();
        QCOMPARE(m_ui->ticks({"stem", "blocks.0", "blocks.1", "fc"}), "x-x-");

        select(2);
        QTimer::singleShot(0, this,
                           [] { QTest::keyClick(QApplication::activePopupWidget(), 'r'); });
        QContextMenuEvent menu(QContextMenuEvent::Mouse, centreOf(2),
                               m_list->mapToGlobal(centreOf(2)));
        QApplication::sendEvent(m_list->viewport(), &menu);
        m_ui->wait();
        QCOMPARE(listed(), "1 freeze blocks.0");
        m_ui->press(QKeySequence::Undo);
        m_ui->press(QKeySequence::Undo);
        QCOMPARE(listed(), "1 freeze blocks.0; 2 freeze blocks.1; 3 freeze fc");
    }

    void queuedRemovalsTakeTheStepsThatWereMeant()
    {
        for (const char* path : {"stem", "blocks", "fc"})
            m_ui->clickCheckBox(path);
        const History history = document().history();
        for (const int index : {0, 0, 1})
            document().removeStep(history.steps[index]->id);
        m_ui->wait();
        QCOMPARE(listed(), "1 freeze fc");
    }

    void failedReplayChangesNothingAndNamesTheStep()
    {
        m_ui->clickCheckBox("fc");
        scale("frozen", 2);
        const Snapshot before = document().network();
        m_ui->clickBox(*m_list, row(1));
        VERIFY_CONTAINS(m_ui->banner(), "cannot switch off step 1: step 2 would fail: scale");
        QCOMPARE(document().network(), before);
        QCOMPARE(row(1).data(Qt::CheckStateRole), Qt::Checked);
        QCOMPARE(document().undoStack().count(), 2);
    }

    void goesBackAndForth()
    {
        scale("fc", 2);
        scale("fc", 4);
        scale("fc", 8);
        m_ui->press(QKeySequence::Undo);
        m_ui->doubleClick(*m_list->viewport(), centreOf(0));
        QCOMPARE(document().network(), document().original());
        QCOMPARE(listed().count("(undone)"), 3);
        select(3);
        m_ui->press(Qt::Key_Return);
        QCOMPARE(factorOf("fc.weight"), 64.0F);
        m_ui->press(QKeySequence::Undo);
        QCOMPARE(factorOf("fc.weight"), 8.0F);

        select(1);
        m_ui->click("goToStep");
        m_ui->clickCheckBox("stem");
        QCOMPARE(listed(), "1 scale fc (factor 2); 2 freeze stem");
    }

    void savesAndLoadsWithSwitches()
    {
        const QTemporaryDir folder;
        m_ui->clickCheckBox("stem");
        m_ui->clickCheckBox("fc");
        m_ui->clickBox(*m_list, row(1));
        m_ui->click("saveSteps");
        m_ui->answerFileDialog(folder.filePath("steps.json"));
        m_ui->open(fixture("training.ckpt"));
        QCOMPARE(listed(), "");
        m_ui->click("loadSteps");
        m_ui->answerFileDialog(folder.filePath("steps.json"));
        QCOMPARE(listed(), "1 freeze stem (off); 2 freeze fc");
        QCOMPARE(m_ui->ticks({"stem", "fc"}), "x-");
    }

    void onlyASlowEditIsShownAndCanBeCancelled()
    {
        Jobs& jobs = m_ui->workspace.jobs;
        const auto released = std::make_shared<QSemaphore>();
        const QSemaphoreReleaser atTheLatest(*released);
        jobs.start(
            Jobs::Lane::Quick, {},
            [released](const Progress&) { return released->tryAcquire(1, 60'000); },
            [](const Outcome<bool>&) {});
        m_ui->click("onlyBiases");
        const auto& cancel = m_ui->find<QPushButton>("cancel");
        QVERIFY(!cancel.isVisible());
        QVERIFY(QSignalSpy(&jobs, &Jobs::activityChanged).wait());
        m_ui->click("cancel");
        released->release();
        m_ui->wait();
        QCOMPARE(m_ui->label("outcome"), "The edit was cancelled.");
        QCOMPARE(listed(), "");
    }
};

const bool historyRegistered = registerSuite<HistoryTest>("history");

} // namespace moduscope::test

#include "history_test.moc"
