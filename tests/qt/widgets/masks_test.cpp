#include "model/document/overlay.h"
#include "tests/qt/drivers/review_driver.h"
#include "widgets/panels/sample/sample_picture.h"

namespace moduscope::test {

class MasksTest : public QObject {
    Q_OBJECT
private slots:
    void aCellLightsUpItsOwnPixels()
    {
        ReviewDriver ui;
        ui.drop({fixture("painter.pt"), fixture("scenes")});
        ui.press(Qt::Key_F5);
        const QJsonArray ious = expectedByPython("scene_iou");
        double sum = 0;
        for (int id = 0; id < ious.size(); ++id) {
            QCOMPARE(ui.cells("report", 5).at(id), QString::number(ious[id].toDouble(), 'f', 4));
            sum += ious[id].toDouble();
        }
        VERIFY_CONTAINS(ui.label("evaluationSummary"),
                        "Mean IoU " + QString::number(sum / 4, 'f', 4));

        ui.showPanel("Matrix");
        ui.clickMatrix(1, 0);
        QVERIFY(!ui.samples().isEmpty());
        ui.clickSample(0);
        VERIFY_CONTAINS(ui.label("maskKey"), "class 1 → class 0");
        ui.photograph("masks");
        const auto sample = int(ui.workspace.data.sampleIndex());
        const QJsonArray truth = expectedByPython("scene_pixels")[0][sample].toArray();
        const QJsonArray predicted = expectedByPython("scene_pixels")[1][sample].toArray();
        auto& picture = ui.find<SamplePicture>("inputPicture");
        const auto forEachPixel = [&](const std::function<void(int, QColor)>& look) {
            const QImage shown = picture.grab(picture.pictureRect()).toImage().scaled(40, 30);
            for (int at = 0; at < truth.size(); ++at)
                look(at, shown.pixelColor(at % 40, at / 40));
        };
        forEachPixel([&](int at, QColor colour) {
            QCOMPARE(colour.red() > 190, truth[at] == 1 && predicted[at] == 0);
        });
        const SampleCard* card =
            ui.workspace.samples.find(*ui.workspace.evaluator.result(), {sample});
        QCOMPARE(card->pixels->predicted, ui.workspace.preview.result()->pixels->predicted);

        ui.pick("maskOverlay", int(Overlay::None));
        std::vector<QColor> bare;
        forEachPixel([&](int, QColor colour) { bare.push_back(colour); });
        for (const auto& view :
             {std::pair(Overlay::Truth, truth), {Overlay::Prediction, predicted}}) {
            ui.pick("maskOverlay", int(view.first));
            forEachPixel(
                [&](int at, QColor colour) { QCOMPARE(colour == bare[at], view.second[at] == 0); });
            VERIFY_CONTAINS(ui.label("maskKey"), colourOfClass(1).name());
        }
    }
};

const bool masksRegistered = registerSuite<MasksTest>("masks");

} // namespace moduscope::test

#include "masks_test.moc"
