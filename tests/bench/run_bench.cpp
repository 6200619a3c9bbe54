#include "tests/bench/run_bench.h"
#include "tests/bench/pulse.h"
#include "widgets/shell/workbench.h"

#include <QAbstractButton>
#include <QTest>

#include <algorithm>
#include <utility>

namespace moduscope {
namespace {

void click(const MainWindow& window, const char* name)
{
    auto* button = window.findChild<QAbstractButton*>(name);
    if (!button->isVisible() || !button->isEnabled())
        qFatal("%s cannot be clicked", name);
    QTest::mouseClick(button, Qt::LeftButton, {}, QPoint(8, button->height() / 2));
}

/// Clicks Cancel once `delay` seconds of a run from an empty cache have passed.
double timeCancel(Workspace& workspace, const MainWindow& window, const Timer& seconds,
                  double delay)
{
    seconds([&] { workspace.evaluator.setCacheBudget(0); });
    workspace.evaluator.setCacheBudget(EvaluationCache::defaultBudget);
    click(window, "evaluateButton");
    QTest::qWait(int(1000 * delay));
    return seconds([&] { click(window, "cancel"); });
}

} // namespace

QJsonObject timeRuns(Workspace& workspace, MainWindow& window, const Timer& seconds)
{
    Evaluator& evaluator = workspace.evaluator;
    seconds([&] { window.workbench().switchTo("evaluate"); });
    QJsonObject figures;
    Pulse pulse;
    // Each report of progress closes a stretch of the run, so what is left is its end.
    const auto during = QObject::connect(&workspace.jobs, &Jobs::activityChanged, [&] {
        if (!evaluator.result())
            figures["during"] = std::max(figures["during"].toDouble(), pulse.take());
    });
    const double whole = seconds([&] { click(window, "evaluateButton"); });
    QObject::disconnect(during);
    seconds([] { QTest::qWait(200); }); // what the result has put off
    figures["end"] = pulse.take();
    figures["run"] = whole;

    click(window, "live");
    figures["rerun"] = seconds([&] {
        workspace.document.apply({{.op = "prune", .select = "fc", .options = {{"amount", 0.5}}}});
    });
    seconds([] { QTest::qWait(200); });
    figures["live"] = pulse.take();
    if (!evaluator.liveRun() || !evaluator.liveRun()->evaluation.usedCache)
        qFatal("the edit started no run from the cache");
    click(window, "live");

    // While the graph is optimised, while it is checked, and in the steady run.
    for (const double share : {0.01, 0.1, 0.4}) {
        figures["cancel"] = std::max(figures["cancel"].toDouble(),
                                     timeCancel(workspace, window, seconds, share * whole));
    }
    return figures;
}

} // namespace moduscope
