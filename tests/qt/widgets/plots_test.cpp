#include "tests/qt/support.h"
#include "widgets/plots/confusion_plot.h"
#include "widgets/plots/tensor_view.h"

#include <cmath>

namespace moduscope::test {
namespace {

constexpr QRgb lowest = 0xff440154;
constexpr QRgb highest = 0xfffde725;

/// The colour drawn in a cell, off its centre, where the text is.
QRgb colourOf(HeatMap& plot, HeatMap::Cell cell, int offset = 20)
{
    plot.replot();
    return plot.grab().toImage().pixel(plot.centreOf(cell).toPoint() + QPoint(offset, offset));
}

std::shared_ptr<const ConfusionMatrix> matrixOf(std::vector<int64_t> counts, Strings names = {})
{
    ConfusionMatrix matrix{.names = std::move(names)};
    while (matrix.size() * matrix.size() < counts.size())
        matrix.labels.push_back(2 * std::ssize(matrix.labels));
    std::vector<Confusion> cells(counts.size());
    for (size_t i = 0; i < counts.size(); ++i)
        cells[i] = {i / matrix.size(), i % matrix.size(), counts[i]};
    matrix.setCells(std::move(cells));
    return std::make_shared<ConfusionMatrix>(matrix);
}

} // namespace

class PlotsTest : public QObject {
    Q_OBJECT
    std::unique_ptr<ConfusionPlot> m_plot;

private slots:
    void init()
    {
        m_plot = std::make_unique<ConfusionPlot>();
        m_plot->resize(600, 500);
        m_plot->show();
        QVERIFY(QTest::qWaitForWindowExposed(m_plot.get()));
    }

    void cleanup() { m_plot.reset(); }

    void rowsAreTrueClassesFromTheTop()
    {
        m_plot->setMatrix(matrixOf({2, 8, 0, 0}, {"cat", "<i>dog"}), false);
        QCOMPARE(colourOf(*m_plot, {0, 1}), highest);
        QCOMPARE(colourOf(*m_plot, {1, 0}), lowest);
        QVERIFY(m_plot->centreOf({0, 0}).y() < m_plot->centreOf({1, 0}).y());
        QCOMPARE(m_plot->yAxis->tickVectorLabels(), QStringList({"cat", "<i>dog"}));
        QCOMPARE(m_plot->describeAt(m_plot->centreOf({0, 1}).toPoint()),
                 "True: cat\nPredicted: <i>dog\n8 samples (80.0% of the row)");
        QCOMPARE(m_plot->describeAt({1, 1}), "");
    }

    void normalisingLeavesAnEmptyRowAtZero()
    {
        m_plot->setMatrix(matrixOf({1, 0, 0, 0, 0, 0, 0, 50, 50}), true);
        QCOMPARE(colourOf(*m_plot, {0, 0}), highest);
        QCOMPARE(colourOf(*m_plot, {1, 1}), lowest);
        QCOMPARE(m_plot->xAxis->tickVectorLabels(), QStringList({"0", "2", "4"}));
    }

    void followsADarkPalette()
    {
        m_plot->setMatrix(matrixOf({1, 0, 0, 1}), false);
        const QPalette dark(QColor(40, 40, 40), QColor(40, 40, 40));
        m_plot->setPalette(dark);
        m_plot->replot();
        QCOMPARE(m_plot->grab().toImage().pixel(1, 1), dark.color(QPalette::Base).rgb());
        QCOMPARE(m_plot->colourBar().axis()->tickLabelColor(), dark.color(QPalette::Text));
    }

    void paletteThatArrivesWhileDisabledLeavesNoGreyText()
    {
        QPalette dark(QColor(40, 40, 40), QColor(40, 40, 40));
        dark.setColor(QPalette::Disabled, QPalette::Text, Qt::darkGray);
        m_plot->setEnabled(false); // as while a model opens
        m_plot->setPalette(dark);
        m_plot->setEnabled(true);
        QCOMPARE(m_plot->xAxis->tickLabelColor(), dark.color(QPalette::Active, QPalette::Text));
    }

    void singleClassFillsThePlot()
    {
        m_plot->setMatrix(matrixOf({5}), false);
        QCOMPARE(colourOf(*m_plot, {0, 0}, 150), highest);
    }

    void loneCountSurvivesAmongAThousandClasses()
    {
        std::vector<int64_t> counts(1'000'000);
        counts[777 * 1000 + 124] = 1;
        m_plot->setMatrix(matrixOf(counts), false);
        m_plot->replot();
        const QImage image = m_plot->grab().toImage();
        const QPoint centre = m_plot->centreOf({777, 124}).toPoint();
        bool found = false;
        for (int i = 0; i < 25; ++i)
            found = found || image.pixel(centre + QPoint(i / 5 - 2, i % 5 - 2)) == highest;
        QVERIFY(found);
        QVERIFY(m_plot->yAxis->tickVectorLabels().size() < 40);
    }

    void savingIgnoresTheZoomAndOverwritesNothing()
    {
        const QTemporaryDir folder;
        m_plot->setMatrix(matrixOf({1, 0, 0, 1}), true);
        const QString first = m_plot->saveInto(folder.filePath("new"), "run_");
        QVERIFY(m_plot->saveInto(folder.filePath("new"), "run_") != first);
        VERIFY_CONTAINS(
            first, QRegularExpression(R"(/new/run_Normalized_Confusion_matrix_\d{8}-\d{6}\.png$)"));
        QVERIFY(QImage(first).width() > m_plot->width());
        m_plot->xAxis->setRange(0, 1);
        m_plot->resize(300, 300);
        QCOMPARE(QImage(m_plot->saveInto(folder.path())), QImage(first));
        VERIFY_CONTAINS(errorOf([&] { m_plot->saveInto("/proc/none"); }), "/proc/none");
    }

    void tensorViewShowsSpecialValues()
    {
        TensorView view;
        view.resize(600, 500);
        view.show();
        const auto show = [&](const std::vector<float>& values, const Shape& shape) {
            view.setMosaic(std::make_shared<Mosaic>(Tensor::fromFloats(values, shape)));
            return qobject_cast<HeatMap*>(view.currentWidget());
        };

        HeatMap* map = show({NAN, -INFINITY, 1, 3}, {1, 2, 2});
        QCOMPARE(colourOf(*map, {0, 0}), QColor(Qt::magenta).rgb());
        QCOMPARE(colourOf(*map, {0, 1}), QColor(Qt::red).rgb());
        QCOMPARE(colourOf(*map, {1, 1}), highest);

        show({7, 7, 7, 7.5F, 0, 0, 0, 0}, {2, 2, 1, 2});
        map->replot();
        QCOMPARE(map->describeAt(map->centreOf({2, 1}).toPoint()), "[0, 1, 0, 1] = 7.5");
        show({7}, {1, 1, 1, 1});
        QVERIFY(map->colourBar().dataRange().contains(7));
        QVERIFY(!show({1, 2, 3}, {1, 3}) && qobject_cast<ThemedPlot*>(view.currentWidget()));
        QVERIFY(!show({}, {1, 0, 4}) && qobject_cast<QLabel*>(view.currentWidget()));
    }
};

const bool plotsRegistered = registerSuite<PlotsTest>("plots");

} // namespace moduscope::test

#include "plots_test.moc"
