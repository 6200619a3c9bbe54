#include "tests/qt/drivers/plan_driver.h"

#include "widgets/common/banner.h"
#include "widgets/panels/probes/probe_plot.h"

#include <QAbstractItemModelTester>
#include <QtWidgets>

namespace moduscope::test {

PlanDriver::PlanDriver(const QStringList& files)
{
    QStringList paths;
    for (const QString& file : files)
        paths.append(fixture(file));
    if (!paths.isEmpty())
        drop(paths);
    if (!workspace.document.network())
        return;
    showPanel("Probes");
    if (workspace.document.network()->isRunnable()) {
        QAbstractItemModel* trials = find<QTableView>("trialTable").model();
        new QAbstractItemModelTester(trials, trials);
    }
}

void PlanDriver::use(const QString& buttonName)
{
    click(buttonName);
    wait();
}

bool PlanDriver::canUse(const QString& buttonName) const
{
    return reach<QAbstractButton>(buttonName).isEnabled();
}

void PlanDriver::type(const QString& field, const QString& text) const
{
    replaceText(reach<QWidget>(field), text);
}

QString PlanDriver::problem(const QString& bannerName) const
{
    return find<Banner>(bannerName).text();
}

void PlanDriver::probe()
{
    use("startProbe");
    const auto* cuts = window.findChild<QTableView*>("cutTable");
    if (cuts != nullptr && !std::exchange(m_watchesCuts, true))
        new QAbstractItemModelTester(cuts->model(), cuts->model());
}

void PlanDriver::clickPoint(int index)
{
    auto& curve = reach<ProbePlot>();
    curve.replot();
    QTest::mouseClick(&curve, Qt::LeftButton, {},
                      {int(curve.xAxis->coordToPixel(index)), curve.axisRect()->center().y()});
    wait();
}

void PlanDriver::startEndlessTrial()
{
    constexpr int patienceMs = 60'000;
    type("trialLength", "99999");
    click("startTrial");
    if (!QTest::qWaitFor([this] { return label("trialSummary").startsWith("Step "); }, patienceMs))
        fail("the trial took no step: ", problem("trialProblem").toStdString());
}

} // namespace moduscope::test
