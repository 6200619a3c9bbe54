#include "widgets/freeze_plan/freeze_plan_panel.h"

#include "widgets/freeze_plan/plan_settings.h"
#include "widgets/freeze_plan/probe_page.h"
#include "widgets/freeze_plan/trial_page.h"

#include <QTabWidget>
#include <QVBoxLayout>

namespace moduscope {

FreezePlanPanel::FreezePlanPanel(Workspace& workspace, TreePanel& tree, QWidget* parent)
    : QWidget(parent)
{
    auto* settings = new PlanSettings;
    auto* trials = new TrialPage(workspace, *settings);
    auto* tabs = new QTabWidget;
    tabs->setObjectName("planTabs");
    tabs->setDocumentMode(true);
    tabs->addTab(new ProbePage(workspace, tree, *settings), tr("Probe"));
    tabs->addTab(trials, tr("Trial"));
    tabs->setCornerWidget(settings);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(6, 4, 6, 4);
    layout->addWidget(tabs);
    connect(trials, &TrialPage::comparisonRequested, this, &FreezePlanPanel::comparisonRequested);
}

} // namespace moduscope
