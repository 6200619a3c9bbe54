#include "tests/qt/drivers/window_driver.h"
#include "widgets/common/banner.h"
#include "widgets/panels/layers/layer_plot.h"

#include <QtWidgets>

namespace moduscope::test {

class LayersTest : public QObject {
    Q_OBJECT
    std::unique_ptr<WindowDriver> m_ui;

    LayerPlot& plot() const { return m_ui->find<LayerPlot>(); }
    const std::vector<LayerSeries::Point>& points() const { return plot().series().points; }
    QString focus() const { return m_ui->workspace.selection.current(); }

    void open(const QString& file, const QString& input = {})
    {
        m_ui->open(fixture(file));
        if (!input.isEmpty())
            m_ui->drop({fixture(input)});
        m_ui->showPanel("Layers");
    }

    void show(const QString& measure)
    {
        auto& bar = m_ui->find<QTabBar>("layersMeasure");
        for (int tab = 0; tab < bar.count(); ++tab) {
            if (bar.tabText(tab) == measure)
                QTest::mouseClick(&bar, Qt::LeftButton, {}, bar.tabRect(tab).center());
        }
        m_ui->wait();
    }

    void pressIn(const QString& field, Qt::Key key, int times = 1)
    {
        for (int i = 0; i < times; ++i)
            QTest::keyClick(&m_ui->find<QWidget>(field), key);
        m_ui->wait();
    }

    void clickCancel()
    {
        QTest::mouseClick(m_ui->find<QStatusBar>().findChild<QPushButton*>(), Qt::LeftButton);
    }

    /// Empty if the plot shows what Python computed.
    QString differencesFrom(const QString& key) const
    {
        const QJsonArray expected = expectedByPython(key);
        if (!plot().isVisible() || std::ssize(points()) != expected.size())
            return QString("%1 points for %2").arg(points().size()).arg(expected.size());
        QString differences;
        for (qsizetype i = 0; i < expected.size(); ++i) {
            const double value = points()[i].value.value_or(qQNaN());
            const double wanted = expected[i].toDouble();
            if (!(std::abs(value - wanted) <= 1e-6 + 1e-4 * std::abs(wanted)))
                differences +=
                    QString("%1: %2, not %3. ").arg(points()[i].name).arg(value).arg(wanted);
        }
        return differences;
    }

private slots:
    void init() { m_ui = std::make_unique<WindowDriver>(); }
    void cleanup() { m_ui.reset(); }

    void valuesEqualPythons_data() { addFormatRows(); }
    void valuesEqualPythons()
    {
        QFETCH(QString, file);
        open(file, "batch.npy");
        QCOMPARE(differencesFrom("layerMeans"), "");
        QCOMPARE(m_ui->label("layersSoundness"), "No node gives a NaN or an infinity.");
        show("Spread");
        QCOMPARE(differencesFrom("layerSpreads"), "");
        show("Zeros");
        QCOMPARE(differencesFrom("layerZeros"), "");
        show("Time");
        QVERIFY(points().front().value > 0);
        VERIFY_CONTAINS(m_ui->label("layersVerdict"), "The slowest node");
    }

    void gradientsEqualPythons_data() { addFormatRows(); }
    void gradientsEqualPythons()
    {
        QFETCH(QString, file);
        open(file, "batch.npy");
        show("Gradients");
        QCOMPARE(differencesFrom("layerGradients"), "");

        m_ui->clickCheckBox("stem");
        show("Parameter gradients");
        pressIn("layersObjective", Qt::Key_Down);
        pressIn("layersClass", Qt::Key_Up, 4);
        QCOMPARE(differencesFrom("parameterGradients"), "");
        VERIFY_CONTAINS(m_ui->label("layersVerdict"), "the loss against class 3");
        QVERIFY(points().front().isFrozen == true && points().back().isFrozen == false);
        m_ui->clickCheckBox("fc");
        QVERIFY(points().back().isFrozen == true);

        pressIn("layersClass", Qt::Key_Up, 2);
        VERIFY_CONTAINS(m_ui->find<Banner>("layersProblem").text(), "no class 5");
    }

    void theLossTakesTheSamplesLabel()
    {
        open("pt2.pt2", "data.npz");
        show("Gradients");
        pressIn("layersObjective", Qt::Key_Down);
        for (const int sample : {1, 2}) {
            m_ui->workspace.data.setSampleIndex(sample);
            m_ui->wait();
            VERIFY_CONTAINS(m_ui->label("layersVerdict"),
                            QString("the loss against class %1").arg(sample));
        }
    }

    void driftStartsAtTheEdit_data() { addFormatRows(); }
    void driftStartsAtTheEdit()
    {
        QFETCH(QString, file);
        open(file, "batch.npy");
        show("Drift");
        VERIFY_CONTAINS(m_ui->label("layersHint"), "No edit has changed");
        m_ui->workspace.document.apply({{"scale", "blocks.1.conv", false, {{"factor", 3.0}}}});
        m_ui->wait();
        QCOMPARE(differencesFrom("layerDrift"), "");
        m_ui->click("layersVerdictSelect");
        QCOMPARE(focus(), "blocks.1.conv");

        pressIn("layersComparison", Qt::Key_Down);
        VERIFY_CONTAINS(
            m_ui->label("layersVerdict"),
            "The drift starts at "
                + expectedByPython("firstReduced")[file == "traced.pt" ? 1 : 0].toString());
    }

    void pointsLeadToTheirNodes()
    {
        open("pt2.pt2");
        plot().replot();
        plot().setFocus();
        const QPoint at(qRound(plot().xAxis->coordToPixel(2)), plot().axisRect()->center().y());
        VERIFY_CONTAINS(plot().describeAt(at), "blocks.0.bn");
        QTest::mouseClick(&plot(), Qt::LeftButton, {}, at);
        m_ui->wait();
        QCOMPARE(focus(), "blocks.0.bn");
        m_ui->press(Qt::Key_Right);
        QCOMPARE(focus(), "blocks.0.act");
        m_ui->clickRow("fc");
        QVERIFY(m_ui->label("layersDetails").startsWith("fc: min"));
    }

    void namesTheFirstNaN()
    {
        open("rooted.pt2");
        VERIFY_CONTAINS(m_ui->label("layersSoundness"), "is the first to give 8 NaN");
        m_ui->click("layersSoundnessSelect");
        QCOMPARE(focus(), "wrap_fn_sqrt_1");
        QVERIFY(!points().front().hasNonFinite && points().back().hasNonFinite);
        for (const char* measure : {"Spread", "Zeros", "Gradients", "Parameter gradients"}) {
            show(measure);
            plot().replot();
            QVERIFY(plot().isVisible());
        }
    }

    void followsTheSampleAndPointsAtAFailure()
    {
        open("scripted.pt");
        VERIFY_CONTAINS(m_ui->label("layersHint"), "no input yet");
        m_ui->workspace.data.setInputFile(fixture("routes.npy"));
        m_ui->wait();
        VERIFY_CONTAINS(m_ui->label("layersSoundness"), "failed in stem");
        m_ui->workspace.data.setInputFile(fixture("batch.npy"));
        m_ui->wait();
        QCOMPARE(differencesFrom("layerMeans"), "");
    }

    void worksOnlyWhileShownAndCanBeCancelled()
    {
        m_ui->open(fixture("pt2.pt2"));
        QVERIFY(points().empty());
        // Keeps the lane busy, so that the request is still there to cancel.
        std::stop_source busy = m_ui->workspace.jobs.start(
            Jobs::Lane::Long, {},
            [](const Progress& progress) {
                while (!progress.stop.stop_requested())
                    QThread::yieldCurrentThread();
                return 0;
            },
            [](const auto& /*outcome*/) {});
        m_ui->reach<QWidget>("layersHint");
        VERIFY_CONTAINS(m_ui->label("layersHint"), "Running");
        clickCancel();
        busy.request_stop();
        m_ui->wait();
        VERIFY_CONTAINS(m_ui->label("layersHint"), "Cancelled");
        m_ui->click("layersAgain");
        m_ui->wait();
        QVERIFY(plot().isVisible() && !points().empty());
    }
};

const bool layersRegistered = registerSuite<LayersTest>("layers");

} // namespace moduscope::test

#include "layers_test.moc"
