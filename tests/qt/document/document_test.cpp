#include "model/document/convert.h"
#include "tests/qt/support.h"

#include <QSignalSpy>

namespace moduscope::test {

class DocumentTest : public QObject {
    Q_OBJECT
    std::unique_ptr<Workspace> m_workspace;
    Document* m_document = nullptr;

    QString history() const
    {
        QStringList steps;
        for (const Step& step : m_document->recipe())
            steps.append(toQt(describe(step)));
        return steps.join("; ");
    }

private slots:
    void init()
    {
        m_workspace = std::make_unique<Workspace>();
        m_document = &m_workspace->document;
        m_workspace->open({.model = fixture("pt2.pt2"), .data = fixture("data.npz")});
        QVERIFY(settle(*m_workspace));
    }

    void cleanup() { m_workspace.reset(); }

    void requestsKeepTheirOrder()
    {
        m_document->apply({{"freeze", "stem"}});
        m_document->apply({{"freeze", "missing"}});
        m_document->apply({{"freeze", "blocks"}});
        m_document->undo();
        m_document->apply({{"freeze", "fc"}});
        QVERIFY(m_document->hasUnsavedEdits());
        QVERIFY(settle(*m_workspace));
        QCOMPARE(history(), "freeze stem; freeze fc");
    }

    void undoAndRedoSwapSnapshots()
    {
        const Snapshot before = m_document->network();
        m_document->apply({{"scale", ".", false, {{"factor", 3.0}}}});
        QVERIFY(settle(*m_workspace));
        const Snapshot after = m_document->network();
        m_document->undo();
        QCOMPARE(m_document->network(), before);
        QVERIFY(!m_document->hasUnsavedEdits());
        m_document->redo();
        QCOMPARE(m_document->network(), after);
    }

    void editFollowsAJumpInTheHistory()
    {
        m_document->apply({{"freeze", "stem"}});
        QVERIFY(settle(*m_workspace));
        m_document->apply({{"freeze", "fc"}});
        m_document->undoStack().setIndex(0);
        QVERIFY(settle(*m_workspace));
        QCOMPARE(history(), "freeze fc");
        QVERIFY(m_document->network()->tensor("stem.weight").requiresGrad);
    }

    void failuresLeaveEverythingAsItWas()
    {
        m_document->apply({{"freeze", "stem"}});
        QVERIFY(settle(*m_workspace));
        const Snapshot network = m_document->network();
        const auto dataset = m_workspace->data.dataset();
        const QSignalSpy failures(&m_workspace->reporter, &Reporter::failed);

        m_document->apply(
            {{"freeze", "fc"}, {"activation", "fc", false, {{"name", std::string("gelu")}}}});
        m_workspace->open({fixture("data.npz")});
        m_workspace->data.open(fixture("expected.json"), {});
        m_document->exportTo({"/proc/model.pt2"}, {});
        m_document->saveRecipeTo("/proc/recipe.json");
        QVERIFY(settle(*m_workspace));
        QCOMPARE(failures.size(), 5);
        QCOMPARE(m_document->network(), network);
        QCOMPARE(m_workspace->data.dataset(), dataset);
        QCOMPARE(history(), "freeze stem");
        QVERIFY(m_document->hasUnsavedEdits());
    }

    void savedRecipeReplays()
    {
        const QTemporaryDir folder;
        m_document->apply({{"freeze", "!fc"}, {"scale", "fc", false, {{"factor", 0.3}}}});
        m_document->saveRecipeTo(folder.filePath("r.json"));
        QVERIFY(settle(*m_workspace));
        QVERIFY(!m_document->hasUnsavedEdits());
        const Snapshot edited = m_document->network();

        m_workspace->open({fixture("scripted.pt"), folder.filePath("r.json")});
        QVERIFY(settle(*m_workspace));
        QCOMPARE(history(), "freeze !fc; scale fc (factor 0.3)");
        QVERIFY(m_document->network()
                    ->tensor("fc.weight")
                    .value.identicalTo(edited->tensor("fc.weight").value));
    }

    void onlyTheNewestPreviewArrives()
    {
        const QSignalSpy changes(&m_workspace->preview, &Preview::resultChanged);
        for (const char* path : {"stem", "blocks", "fc"})
            m_workspace->selection.choose(path);
        QVERIFY(settle(*m_workspace));
        QCOMPARE(changes.size(), 1);
        QCOMPARE(m_workspace->preview.result()->outputs.at(0).name, "fc");

        m_document->apply({{"freeze"}});
        QVERIFY(settle(*m_workspace));
        QCOMPARE(changes.size(), 1);
    }

    void evaluationGoesStaleOnlyWhenOutputsChange()
    {
        const Evaluator& evaluator = m_workspace->evaluator;
        m_workspace->evaluator.start();
        m_document->apply({{"freeze"}});
        QVERIFY(settle(*m_workspace));
        QVERIFY(evaluator.result() && !evaluator.isStale());
        m_document->apply({{"activation", ".", false, {{"name", std::string("tanh")}}}});
        QVERIFY(settle(*m_workspace));
        QVERIFY(evaluator.isStale());
        m_document->undo();
        QVERIFY(!evaluator.isStale());
    }

    void dataThatIsReadDuringANewHeadGetsItsClasses()
    {
        m_workspace->open({fixture("named.pt2")});
        QVERIFY(settle(*m_workspace));
        m_document->apply({{"head", "fc", false, {{"classes", 3.0}}}});
        m_workspace->open({.data = fixture("colours"), .evaluate = true});
        QVERIFY(settle(*m_workspace));
        QCOMPARE(m_workspace->data.dataset()->classNames(), Strings({"<b>green", "a", "blue"}));
        QVERIFY(m_workspace->evaluator.result() && !m_workspace->evaluator.isStale());
    }

    void reloadingKeepsTheEditsBehindIt()
    {
        m_document->apply({{"freeze", "stem"}});
        m_workspace->project.reload();
        m_document->apply({{"freeze", "fc"}});
        QVERIFY(settle(*m_workspace));
        QCOMPARE(history(), "freeze stem; freeze fc");
    }

    void closingStopsAnEndlessRun()
    {
        m_workspace->open(
            {.model = fixture("endless.pt"), .data = fixture("data.npz"), .evaluate = true});
        QTRY_VERIFY(m_workspace->evaluator.isRunning()
                    && m_workspace->jobs.activity().value().total > 0);
        const QPointer jobs(&m_workspace->jobs);
        m_workspace.reset();
        QVERIFY(jobs.isNull());
    }
};

const bool documentRegistered = registerSuite<DocumentTest>("document");

} // namespace moduscope::test

#include "document_test.moc"
