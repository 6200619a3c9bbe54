#include "tests/bench/review_bench.h"

#include "widgets/plots/confusion_plot.h"
#include "widgets/shell/workbench.h"

#include <QComboBox>
#include <QTest>

#include <QLineEdit>
#include <QSlider>
#include <algorithm>
#include <map>
#include <vector>

namespace moduscope {
namespace {

class PaintCounter : public QObject {
public:
    int count = 0;

    bool eventFilter(QObject* /*watched*/, QEvent* event) override
    {
        count += event->type() == QEvent::Paint ? 1 : 0;
        return false;
    }
};

} // namespace

QJsonObject timeReview(Workspace& workspace, MainWindow& window, const QStringList& files,
                       const Timer& seconds)
{
    QJsonObject figures{
        {"open", seconds([&] {
             workspace.evaluator.openPredictions({files.at(0), files.at(1), files.value(2)});
         })}};
    figures["correct"] = qint64(workspace.evaluator.result()->evaluation.matrix.correct());
    auto& plot = *window.findChild<ConfusionPlot*>("matrix");
    auto& normalization = *plot.parentWidget()->findChild<QComboBox*>("normalization");
    PaintCounter paints;
    plot.installEventFilter(&paints);
    seconds([] {});
    if (!plot.isVisible() || paints.count > 0 || plot.axisRect()->width() < plot.height() / 2)
        qFatal("the matrix had not been painted");

    std::map<QString, std::vector<double>> times;
    const auto time = [&](const char* name, const std::function<void()>& action) {
        const int before = paints.count;
        times[name].push_back(seconds(action));
        if (paints.count == before)
            qFatal("%s painted nothing", name);
    };
    // From all classes down to a few, where each has its name and its count, and back.
    constexpr int notches = 26;
    const QPoint centre = plot.axisRect()->center();
    for (int notch = 0; notch < 2 * notches; ++notch) {
        time("zoom", [&] {
            QWheelEvent wheel(centre, plot.mapToGlobal(centre), {},
                              {0, notch < notches ? 120 : -120}, Qt::NoButton, {},
                              Qt::NoScrollPhase, false);
            QApplication::sendEvent(&plot, &wheel);
        });
        const QPoint target = centre + QPoint(20, 20) * (notch % 2 == 0 ? 1 : -1);
        QTest::mousePress(&plot, Qt::LeftButton, {}, centre);
        time("pan", [&] { QTest::mouseMove(&plot, target); });
        seconds([&] { QTest::mouseRelease(&plot, Qt::LeftButton, {}, target); });
        time("normalise",
             [&] { QTest::keyClick(&normalization, notch % 6 < 3 ? Qt::Key_Down : Qt::Key_Up); });
    }
    for (auto& [name, all] : times) {
        std::ranges::sort(all);
        figures[name] = all[all.size() / 2];
        figures[name + "_worst"] = all.back();
    }
    return figures;
}

QJsonObject timeSliders(Workspace& workspace, MainWindow& window, const QStringList& files,
                        const Timer& seconds)
{
    seconds([&] { workspace.evaluator.openPredictions({files.at(0), files.at(1)}); });
    PaintCounter paints;
    window.findChild<ConfusionPlot*>("matrix")->installEventFilter(&paints);
    std::vector<double> times;
    for (const char* name : {"thresholdSlider", "overlapSlider"}) {
        auto& slider = *window.findChild<QSlider*>(name);
        const int usual = slider.value();
        for (int value = 1; value < slider.maximum(); value += 7) {
            const int before = paints.count;
            times.push_back(seconds([&] { slider.setValue(value); }));
            if (paints.count == before)
                qFatal("%s painted nothing", name);
        }
        seconds([&] { slider.setValue(usual); });
    }
    std::ranges::sort(times);
    return {{"median", times[times.size() / 2]}, {"worst", times.back()}};
}

QJsonObject timeDiagnosis(Workspace& workspace, MainWindow& window, const QStringList& files,
                          const Timer& seconds)
{
    seconds([&] { workspace.open({.model = files.at(0), .data = files.at(1), .evaluate = true}); });
    QElapsedTimer sinceAsked;
    QJsonObject figures;
    const auto watching =
        QObject::connect(&workspace.diagnosis.map, &AnalysisBase::resultChanged, &window, [&] {
            if (workspace.diagnosis.map.result() && !figures.contains("first"))
                figures["first"] = double(sinceAsked.elapsed()) / 1000;
        });
    sinceAsked.start();
    figures["map"] = seconds([&] { window.workbench().switchTo("diagnose"); }) + seconds([] {});
    QObject::disconnect(watching);
    auto& map = *window.findChild<QWidget*>("sampleMap");
    PaintCounter paints;
    map.installEventFilter(&paints);
    std::map<QString, std::vector<double>> times;
    const auto time = [&](const char* name, const std::function<void()>& action) {
        const int before = paints.count;
        times[name].push_back(seconds(action));
        if (paints.count == before)
            qFatal("%s painted nothing", name);
    };
    for (int reach = map.width() / 8; reach < map.width(); reach += map.width() / 16) {
        QTest::mousePress(&map, Qt::LeftButton, {}, map.rect().center() + QPoint(reach, 0));
        for (int degrees = 0; degrees < 360; degrees += 2)
            QTest::mouseMove(
                &map, map.rect().center() + QLineF::fromPolar(reach, degrees).p2().toPoint());
        time("lasso", [&] { QTest::mouseRelease(&map, Qt::LeftButton); });
    }
    if (std::ssize(workspace.review.result()->items)
        != workspace.evaluator.result()->evaluation.count())
        qFatal("the widest lasso has missed samples");
    seconds([&] { QTest::keyClick(&map, Qt::Key_Escape); });
    auto& order = *window.findChild<QComboBox*>("sampleOrder");
    while (order.currentIndex() + 1 < order.count())
        time("browser", [&] { QTest::keyClick(&order, Qt::Key_Down); });
    for (const char* filter : {"true=3", "confidence<90%", "predicted!=1 loss>0.1", "77", ""})
        time("browser", [&] { window.findChild<QLineEdit*>("sampleFilter")->setText(filter); });
    for (auto& [name, all] : times) {
        std::ranges::sort(all);
        figures[name] = all[all.size() / 2];
        figures[name + "_worst"] = all.back();
    }
    return figures;
}

} // namespace moduscope
