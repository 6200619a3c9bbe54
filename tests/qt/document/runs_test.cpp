#include "model/document/convert.h"
#include "model/formats/export.h"
#include "model/runtime/inputs.h"
#include "model/runtime/runner.h"
#include "tests/qt/support.h"

namespace moduscope::test {

class RunsTest : public QObject {
    Q_OBJECT
private slots:
    void storedExampleIsFound()
    {
        QVERIFY(exampleInput(openFixture("pt2.pt2")).value().stored);
        const ExampleInput random = exampleInput(openFixture("traced.pt")).value();
        QVERIFY(!random.stored);
        QCOMPARE(random.tensors.at(0).value.shape(), Shape({2, 3, 8, 8}));
        QVERIFY(!exampleInput(openFixture("scripted.pt")));
    }

    void evaluationReportsProgressAndStops_data() { addFormatRows(); }

    void evaluationReportsProgressAndStops()
    {
        QFETCH(QString, file);
        const Network network = openFixture(file);
        const auto data = openDataset(toPath(fixture("data.npz")), network);
        std::stop_source stop;
        QList<int64_t> seen;
        const Progress progress{stop.get_token(), [&](int64_t done, int64_t) {
                                    seen.append(done);
                                    if (done == 16)
                                        stop.request_stop();
                                }};
        QVERIFY_THROWS_EXCEPTION(Cancelled, evaluate(network, *data, {}, 8, progress));
        QCOMPARE(seen, QList<int64_t>({0, 8, 16}));
    }

    void cancelledExportLeavesNothing()
    {
        const QTemporaryDir folder;
        std::stop_source stop;
        const Progress progress{stop.get_token(), [&](int64_t done, int64_t) {
                                    if (done > 0)
                                        stop.request_stop();
                                }};
        QVERIFY_THROWS_EXCEPTION(
            Cancelled,
            exportModel(openFixture("pt2.pt2"), toPath(folder.filePath("m.pt2")), {}, progress));
        QVERIFY(QDir(folder.path()).isEmpty(QDir::Files | QDir::Hidden));
    }

    void exportThatFailsItsCheckIsNotKept()
    {
        // The program knows nothing of this tensor, so the file will lack it.
        Network network = openFixture("pt2.pt2");
        Module root = *network.root();
        root.tensors.push_back({"stray", 0});
        network.setRoot(share(root));
        const QTemporaryDir folder;
        VERIFY_CONTAINS(errorOf([&] { exportModel(network, toPath(folder.filePath("m.pt2"))); }),
                        "failed its check");
        QVERIFY(QDir(folder.path()).isEmpty(QDir::Files | QDir::Hidden));
    }
};

const bool runsRegistered = registerSuite<RunsTest>("runs");

} // namespace moduscope::test

#include "runs_test.moc"
