#include "model/document/convert.h"
#include "tests/qt/drivers/review_driver.h"
#include "tests/qt/support.h"

#include <QComboBox>
#include <QTest>

#include <dlfcn.h>

namespace moduscope::test {

/// The window on the simulated GPU, which CTest loads for this suite.
class GpuTest : public QObject {
    Q_OBJECT

    static int64_t figure(const char* name)
    {
        return reinterpret_cast<int64_t (*)(const char*)>(dlsym(RTLD_DEFAULT, "simulatedFigure"))(
            name);
    }

    static const Evaluation& lastRun(const ReviewDriver& ui)
    {
        if (!ui.workspace.evaluator.result())
            fail("there is no run: ", ui.banner().toStdString());
        return ui.workspace.evaluator.result()->evaluation;
    }

private slots:
    void initTestCase() { QCOMPARE(chooseDevice("auto").name, "simulated:0"); }

    void cleanup()
    {
        qunsetenv("SIMULATED_GPU_BYTES");
        qunsetenv("SIMULATED_GPU_LACKS");
    }

    void eachWeightIsUploadedOnce()
    {
        const int64_t before = figure("unstaged_bytes");
        ReviewDriver ui;
        ui.click("tryDemo");
        ui.wait();
        QCOMPARE(lastRun(ui).run.device.name, "simulated:0");
        const Snapshot network = ui.workspace.document.network();
        const int64_t once = figure("unstaged_bytes");
        QVERIFY(once - before > network->byteCount() * 9 / 10
                && once - before <= network->byteCount());

        ui.showPanel("Activations");
        for (const char* path : {"layer1", "layer2", "fc"})
            ui.clickRow(path);
        ui.clickCheckBox("layer1");
        ui.press(Qt::Key_F5);
        QCOMPARE(figure("unstaged_bytes"), once);

        ui.workspace.document.apply(
            {{.op = "scale", .select = "fc", .options = {{"factor", -1.0}}}});
        ui.wait();
        ui.press(Qt::Key_F5);
        QVERIFY(lastRun(ui).usedCache);
        ui.press(QKeySequence::Undo);
        ui.press(Qt::Key_F5);
        QCOMPARE(figure("unstaged_bytes") - once, network->tensor("fc.weight").value.byteCount());
    }

    void keptActivationsMakeWayFirst()
    {
        ReviewDriver ui;
        ui.click("tryDemo");
        ui.wait();
        const double accuracy = lastRun(ui).matrix.accuracy();
        qputenv("SIMULATED_GPU_BYTES", QByteArray::number(qint64(figure("used_bytes"))));
        ui.workspace.document.apply(
            {{.op = "scale", .select = "layer1", .options = {{"factor", 1.0001}}}});
        ui.wait();
        ui.press(Qt::Key_F5);
        const Evaluation& run = lastRun(ui);
        VERIFY_CONTAINS(toQt(join(run.notes)), "the kept activations were dropped");
        QCOMPARE(run.run.device.name, "simulated:0");
        QVERIFY(std::abs(run.matrix.accuracy() - accuracy) < 0.003);
    }

    void theCpuTakesOverAndKeepsItsCache()
    {
        qputenv("SIMULATED_GPU_LACKS", "aten::addmm");
        ReviewDriver ui;
        ui.click("tryDemo");
        ui.wait();
        QCOMPARE(lastRun(ui).run.device.name, "cpu");
        VERIFY_CONTAINS(toQt(join(lastRun(ui).warnings)), "it lacks the operator 'aten::addmm'");
        ui.workspace.document.apply(
            {{.op = "scale", .select = "fc", .options = {{"factor", -1.0}}}});
        ui.wait();
        ui.press(Qt::Key_F5);
        QVERIFY(lastRun(ui).usedCache);
    }
};

const bool gpuRegistered = registerSuite<GpuTest>("gpu");

} // namespace moduscope::test

#include "gpu_test.moc"
