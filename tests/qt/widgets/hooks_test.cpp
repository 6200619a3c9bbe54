#include "tests/qt/drivers/activations_driver.h"
#include "widgets/common/banner.h"
#include "widgets/panels/modules/module_tree_view.h"
#include "widgets/panels/sample/sample_picture.h"
#include "widgets/panels/weights/filter_tiles.h"

#include <QTemporaryDir>

namespace moduscope::test {

/// The Activations panel: inputs, gradients, pins, saving, and passes that fail.
class HooksTest : public QObject {
    Q_OBJECT
    std::unique_ptr<ActivationsDriver> m_ui;

    QString problem() const { return m_ui->find<Banner>("activationsProblem").text(); }
    QString notice() const { return m_ui->find<Banner>("pinsNotice").text(); }
    QString pinned() const { return m_ui->cells("pinned", 0).join(' '); }

private slots:
    void init() { m_ui = std::make_unique<ActivationsDriver>(); }
    void cleanup() { m_ui.reset(); }

    void gradientsOfAClassAndOfTheLoss()
    {
        m_ui->start("seer.pt2", "seer.npz");
        m_ui->clickRow("first");
        m_ui->choose("role", "Gradients");
        QCOMPARE(m_ui->mismatchWith("topGradient"), "");
        m_ui->clickCell("predictions", 1);
        QCOMPARE(m_ui->mismatchWith("secondGradient"), "");
        m_ui->choose("gradientTarget", "of the loss");
        QCOMPARE(m_ui->mismatchWith("lossGradient"), "");
        QCOMPARE(m_ui->label("gradientTargetText"), "class 4");

        m_ui->choose("inputSource", "The model's example");
        VERIFY_CONTAINS(problem(), "no label");
    }

    void gradCamLiesOverTheInput()
    {
        m_ui->start("seer.pt2");
        m_ui->choose("role", "Grad-CAM");
        m_ui->clickRow("fc");
        QVERIFY(!problem().isEmpty());
        m_ui->clickRow("first");
        QCOMPARE(problem(), "");
        QCOMPARE(m_ui->mismatchWith("cam"), "");
    }

    void oneClickGivesGradCamAtTheLastBlock()
    {
        m_ui->start("seer.pt2", "seer.npz");
        auto& picture = m_ui->find<SamplePicture>();
        const QImage plain = picture.grab().toImage();
        m_ui->tick("gradCam");
        VERIFY_CONTAINS(m_ui->label("gradCamOf"), ", at twice");
        QVERIFY(picture.grab().toImage() != plain);
        const std::vector<float> expected = seenByPython("lastCam").toFloats();
        QVERIFY(std::ranges::equal(
            m_ui->workspace.saliency.map()->tensor.toFloats(), expected,
            [](float ours, float theirs) { return std::abs(ours - theirs) < 1e-4; }));
        m_ui->tick("gradCam");
        QCOMPARE(picture.grab().toImage(), plain);
    }

    void aFirstConvolutionsFiltersAreInColour()
    {
        m_ui->start("seer.pt2");
        m_ui->clickRow("first");
        auto& tiles = m_ui->reach<FilterTiles>();
        QVERIFY(tiles.isVisible());
        const QImage image = tiles.grab().toImage();
        const std::vector<float> corner = seenByPython("filterCorner").toFloats();
        const QColor shown = image.pixelColor(tiles.tileRect(2).topRight() + QPoint(-1, 1));
        QCOMPARE(shown, QColor(int(corner[0]), int(corner[1]), int(corner[2])));
        m_ui->clickRow("twice");
        QVERIFY(!tiles.isVisible());
    }

    void eachCallOfAPinIsARecord()
    {
        m_ui->start("seer.pt2", "seer.npz");
        m_ui->enter("pinSelector", "frist");
        VERIFY_CONTAINS(notice(), "'first'");
        m_ui->tick("pinInputs");
        m_ui->enter("pinSelector", "type:Conv2d");
        QCOMPARE(pinned(), "first first/input twice twice@1 twice/input twice@1/input");
        m_ui->clickCell("pinned", 5);
        QCOMPARE(m_ui->mismatchWith("between"), "");
        m_ui->tick("unpin");
        QCOMPARE(pinned(), "first first/input twice twice@1");

        m_ui->clickCell("pinned", 0);
        m_ui->enter("sample", "1");
        QCOMPARE(m_ui->mismatchWith("nextFirst"), "");
        m_ui->clickRow("fc");
        VERIFY_CONTAINS(m_ui->label("outputSummary"), "fc  float32[1, 7]");
        m_ui->start("reader.pt2");
        QCOMPARE(pinned(), "");
    }

    void goingPastTheBudgetSaysSo()
    {
        m_ui->start("seer.pt");
        m_ui->choose("inputSource", "Random");
        m_ui->enter("randomShapes", "1, 3, 200, 200");
        m_ui->enter("pinSelector", "type:Conv2d");
        QCOMPARE(m_ui->label("kept"), "3 records in 1.3 MB of 1.0 GB");
        m_ui->enter("budget", "1");
        VERIFY_CONTAINS(notice(), "budget");
        VERIFY_CONTAINS(notice(), "twice");
        QCOMPARE(pinned(), "first");
    }

    void failedPassKeepsWhatCameBefore()
    {
        m_ui->start("rigid.pt");
        m_ui->choose("inputSource", "Random");
        m_ui->enter("randomShapes", "1, 3, 9, 9");
        VERIFY_CONTAINS(problem(), "[1, 98]");
        m_ui->clickRow("0");
        VERIFY_CONTAINS(m_ui->label("outputSummary"), "0  float32[1, 2, 7, 7]");
        m_ui->tick("goToFailure");
        QCOMPARE(m_ui->tree().currentIndex(), m_ui->row("2"));
        VERIFY_CONTAINS(m_ui->label("activationsHint"), "failed before this node was done");

        m_ui->enter("randomShapes", "1, 3, 8, 8");
        QCOMPARE(problem(), "");
    }

    void savedFilesLoadInPython()
    {
        const QTemporaryDir folder;
        m_ui->start("seer.pt2");
        m_ui->clickRow("first");
        m_ui->saveAs(0, folder.filePath("one.npy"));
        m_ui->saveAs(1, folder.filePath("one.safetensors"));
        m_ui->saveAs(2, folder.filePath("one.png"));
        m_ui->tick("pinGradients");
        m_ui->tick("pin");
        m_ui->click("savePinned");
        m_ui->answerFileDialog(folder.filePath("all.safetensors"));
        QCOMPARE(objectionsOfPython("confirm_activations", folder.path()), "");

        m_ui->click("savePinned");
        m_ui->answerFileDialog(folder.filePath("all.npy"));
        VERIFY_CONTAINS(m_ui->banner(), "holds one tensor");
    }
};

const bool hooksRegistered = registerSuite<HooksTest>("hooks");

} // namespace moduscope::test

#include "hooks_test.moc"
