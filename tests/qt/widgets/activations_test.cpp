#include "tests/qt/drivers/activations_driver.h"
#include "widgets/common/banner.h"
#include "widgets/panels/sample/sample_picture.h"
#include "widgets/plots/bar_plot.h"
#include "widgets/plots/histogram_plot.h"

#include <QLabel>
#include <QSpinBox>

namespace moduscope::test {

/// The Sample and Activations panels.
class ActivationsTest : public QObject {
    Q_OBJECT
    std::unique_ptr<ActivationsDriver> m_ui;

    /// The value that the panel shows with the mouse on a bar.
    double barValue(int index)
    {
        auto& bars = m_ui->find<BarPlot>();
        bars.replot();
        return m_ui->hover(bars, {bars.xAxis->coordToPixel(index), 50})
            .section(" = ", 1)
            .toDouble();
    }

private slots:
    void init() { m_ui = std::make_unique<ActivationsDriver>(); }
    void cleanup() { m_ui.reset(); }

    void arrowKeysStepThroughFeatureMaps()
    {
        m_ui->start("seer.pt2", "seer.npz");
        m_ui->clickRow("first");
        QCOMPARE(m_ui->mismatchWith("first"), "");
        QTest::mouseClick(&m_ui->map(), Qt::LeftButton);
        m_ui->press(Qt::Key_Right);
        QCOMPARE(m_ui->mismatchWith("nextFirst"), "");
        m_ui->press(Qt::Key_Left);
        m_ui->press(Qt::Key_Left);
        QCOMPARE(m_ui->find<QSpinBox>("sample").value(), 0);

        m_ui->clickRow("twice");
        m_ui->choose("member", "twice@1");
        QCOMPARE(m_ui->mismatchWith("again"), "");
    }

    void logitsAreBarsBesideTheTopPredictions()
    {
        m_ui->start("seer.pt2", "seer.npz");
        const std::vector<float> classes = seenByPython("topClasses").toFloats();
        const std::vector<float> shares = seenByPython("topShares").toFloats();
        for (int i = 0; i < 5; ++i) {
            VERIFY_CONTAINS(m_ui->cells("predictions", 0).at(i), QString::number(classes[i]));
            QCOMPARE(m_ui->cells("predictions", 1).at(i),
                     QString::number(100 * shares[i], 'f', 1) + '%');
        }
        QVERIFY(m_ui->find<BarPlot>().isVisible());
        QVERIFY(std::abs(barValue(3) - seenByPython("scores").toFloats()[3]) < 1e-5);
    }

    void droppedImageShowsAndLiesUnderTheMaps()
    {
        m_ui->start("seer.pt2", "orange.png");
        const QImage shown =
            m_ui->find<SamplePicture>().grab(m_ui->find<SamplePicture>().pictureRect()).toImage();
        QCOMPARE(shown.pixelColor(5, 5), QColor(200, 100, 50));
        m_ui->clickRow("first");
        const QRgb plain = m_ui->colourOf({6, 6});
        m_ui->tick("overlay");
        const int grey = shown.convertToFormat(QImage::Format_Grayscale8).pixelColor(5, 5).red();
        QVERIFY(std::abs(qRed(m_ui->colourOf({6, 6})) - (0.55 * qRed(plain) + 0.45 * grey)) < 3);

        m_ui->choose("inputSource", "The model's example");
        QCOMPARE(m_ui->mismatchWith("first"), "");
    }

    void randomInputFollowsItsShapeAndSeed()
    {
        m_ui->start("seer.pt");
        m_ui->choose("inputSource", "Random");
        const auto& problem = m_ui->find<Banner>("activationsProblem");
        VERIFY_CONTAINS(problem.text(), "type a shape");
        m_ui->enter("randomShapes", "1, three");
        VERIFY_CONTAINS(problem.text(), "'1, three' is not a shape");
        m_ui->enter("randomShapes", "99999, 99999, 99999, 99999, 99999");
        VERIFY_CONTAINS(problem.text(), "has more than");
        m_ui->enter("randomShapes", "1x3x9x10");
        m_ui->enter("seed", "5");
        QCOMPARE(problem.text(), "");
        QVERIFY(std::abs(barValue(2) - seenByPython("random").toFloats()[2]) < 1e-5);
    }

    void doubleClickOpensOneMapAndGoesBack()
    {
        m_ui->start("seer.pt2");
        m_ui->clickRow("first");
        m_ui->doubleClick(m_ui->map(), m_ui->map().centreOf({5, 20}).toPoint());
        QCOMPARE(m_ui->find<QSpinBox>("axis1").text(), "Channel: 1");
        VERIFY_CONTAINS(m_ui->hover(m_ui->map(), m_ui->map().centreOf({2, 3})), "[0, 1, 2, 3] = ");
        m_ui->doubleClick(m_ui->map(), m_ui->map().centreOf({2, 3}).toPoint());
        QCOMPARE(m_ui->mismatchWith("first"), "");
    }

    void slicesOfAnyRank()
    {
        m_ui->start("echo.pt", "counting.npy");
        m_ui->enter("axis1", "1");
        m_ui->enter("axis3", "2");
        QCOMPARE(m_ui->hover(m_ui->map(), m_ui->map().centreOf({3, 4})), "[0, 1, 3, 2, 4] = 226.0");
        m_ui->enter("axis4", "5");
        QCOMPARE(barValue(1), 167.0);
    }

    void tokensByFeaturesAndAttentionByHead()
    {
        m_ui->start("reader.pt2");
        VERIFY_CONTAINS(m_ui->label("inputTensors"), "int64[1, 5]: 3, 1, 4, 1, 5");
        QCOMPARE(m_ui->cells("predictions", 0).value(0),
                 QString("next token %1").arg(seenByPython("nextToken").toFloats()[0]));
        m_ui->clickRow("embed");
        QCOMPARE(m_ui->map().yAxis->label(), "Token");
        QCOMPARE(m_ui->mismatchWith("tokens"), "");

        m_ui->choose("role", "Attention");
        VERIFY_CONTAINS(m_ui->label("activationsHint"), "no fused attention");
        m_ui->clickRow("attend");
        QCOMPARE(m_ui->find<QSpinBox>("axis1").text(), "Head: all 2");
        QCOMPARE(m_ui->mismatchWith("attention"), "");
    }

    void histogramCountsAsNumPyDoes()
    {
        m_ui->start("seer.pt2");
        m_ui->clickRow("first");
        m_ui->tick("showHistogram");
        auto& plot = m_ui->find<HistogramPlot>("activationHistogram");
        QVERIFY(plot.isVisible());
        std::vector<float> counts;
        for (const QCPBarsData& bar : *qobject_cast<QCPBars*>(plot.plottable(0))->data())
            counts.push_back(float(bar.value));
        std::vector<float> expected = seenByPython("histogram").toFloats();
        std::erase(expected, 0.F);
        QCOMPARE(counts, expected);
    }

    void nanAndInfinityStandOut()
    {
        m_ui->start("echo.pt", "special.npy");
        VERIFY_CONTAINS(m_ui->label("outputSummary"), "1 NaN, 1 infinity");
        QCOMPARE(m_ui->colourOf({0, 0}), QColor(Qt::magenta).rgb());
        QCOMPARE(m_ui->colourOf({0, 1}), QColor(Qt::red).rgb());

        m_ui->drop({fixture("special_row.npy")});
        auto& bars = m_ui->find<BarPlot>();
        bars.replot();
        const QImage image = bars.grab().toImage();
        QCOMPARE(image.pixelColor(int(bars.xAxis->coordToPixel(0)), 60), QColor(Qt::magenta));
        QCOMPARE(image.pixelColor(int(bars.xAxis->coordToPixel(1)), 60), QColor(Qt::red));
        QCOMPARE(m_ui->cells("predictions", 0), QStringList());
    }

    void constantOneByOneAndEmptyTensors()
    {
        m_ui->start("echo.pt", "constant.npy");
        for (const char* scale : {"Clip outliers", "Scale each map", "Full range"}) {
            m_ui->choose("colourScale", scale);
            QVERIFY(m_ui->map().colourBar().dataRange().contains(7));
            QCOMPARE(m_ui->colourOf({3, 3}), m_ui->colourOf({2, 1}));
        }

        m_ui->start("seer.pt2");
        m_ui->clickRow("pool");
        m_ui->enter("axis1", "4");
        VERIFY_CONTAINS(m_ui->hover(m_ui->map(), m_ui->map().centreOf({0, 0})), "[0, 4, 0, 0] = ");
        QVERIFY(m_ui->colourOf({0, 0}) != m_ui->map().palette().base().color().rgb());

        m_ui->start("emptying.pt2");
        VERIFY_CONTAINS(m_ui->label("outputSummary"), "float32[1, 0, 4]: no values");
        m_ui->tick("showHistogram");
        QVERIFY(m_ui->find<QLabel>("emptyTensor").isVisible());
    }
};

const bool activationsRegistered = registerSuite<ActivationsTest>("activations");

} // namespace moduscope::test

#include "activations_test.moc"
