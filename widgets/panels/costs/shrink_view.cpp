#include "widgets/panels/costs/shrink_view.h"

#include "model/document/convert.h"
#include "model/document/shrinker.h"
#include "widgets/common/banner.h"
#include "widgets/common/fields.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/plan_settings.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QLabel>
#include <QPushButton>

namespace moduscope {

ShrinkView::ShrinkView(Shrinker& shrinker)
    : m_shrinker(shrinker)
    , m_start(
          newButton("shrink", tr("Search"), tr("Choose channels to remove and layers for int8")))
    , m_apply(newButton("applyShrinking", tr("Apply"),
                        tr("Add the steps to the history, and evaluate")))
    , m_banner(new Banner)
    , m_finding(plainLabel())
{
    auto* budget = new QDoubleSpinBox;
    budget->setObjectName("shrinkBudget");
    budget->setRange(0, 100);
    budget->setDecimals(1);
    budget->setSingleStep(0.5);
    budget->setSuffix(tr(" points"));
    budget->setValue(shrinker.asked().options.budget);
    // In the order of ShrinkOptions::Goal.
    auto* goal = new QComboBox;
    goal->setObjectName("shrinkGoal");
    goal->addItems({tr("Size"), tr("Speed")});
    goal->setCurrentIndex(int(shrinker.asked().options.goal));
    m_finding->setObjectName("shrinkFinding");

    auto* row = new QHBoxLayout;
    addLabelled(*row, tr("Shrink within a budget of"), budget, tr("The accuracy that may be lost"));
    addLabelled(*row, tr("for"), goal, tr("What to spend it on"));
    goal->setAccessibleName(tr("Goal"));
    row->addWidget(m_start);
    row->addWidget(m_apply);
    row->addStretch();
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addLayout(row);
    layout->addWidget(m_banner);
    layout->addWidget(m_finding);

    connect(m_start, &QPushButton::clicked, this, [this, budget, goal] {
        m_shrinker.start(budget->value(), ShrinkOptions::Goal(goal->currentIndex()));
    });
    connect(m_apply, &QPushButton::clicked, &shrinker, &Shrinker::apply);
    connect(&shrinker, &Shrinker::changed, this, &ShrinkView::refresh);
    refresh();
}

void ShrinkView::refresh()
{
    const auto& result = m_shrinker.result();
    m_start->setEnabled(m_shrinker.canStart());
    m_apply->setEnabled(m_shrinker.canApply());
    m_banner->showNews(m_shrinker.problem(), result ? toQt(result->warnings) : QStringList());
    m_finding->setForegroundRole(m_shrinker.state() == Shrinker::State::Ready
                                     ? QPalette::WindowText
                                     : QPalette::PlaceholderText);
    Strings steps;
    for (const Step& step : result ? result->recipe : Recipe())
        steps.push_back(shortened(describe(step), 120));
    m_finding->setToolTip(plainToolTip(toQt(join(steps, "\n"))));
    m_finding->setText(
        m_shrinker.isRunning() ? tr("Searching…")
            : result           ? toQt(join(result->summary(), " "))
                + (steps.empty() ? ""
                                 : tr("\nSteps: %1").arg(toQt(shortened(join(steps, "; "), 160))))
                     : tr("The search takes some of the samples, and is judged on the others."));
}

} // namespace moduscope
