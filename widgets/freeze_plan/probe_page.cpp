#include "widgets/freeze_plan/probe_page.h"

#include "model/document/convert.h"
#include "model/document/workspace.h"
#include "widgets/common/banner.h"
#include "widgets/common/fields.h"
#include "widgets/common/focus.h"
#include "widgets/common/plain_text.h"
#include "widgets/freeze_plan/plan_settings.h"
#include "widgets/freeze_plan/probe_results.h"

#include <QBoxLayout>
#include <QLineEdit>
#include <QPushButton>

namespace moduscope {

ProbePage::ProbePage(Workspace& workspace, TreePanel& tree, PlanSettings& settings, QWidget* parent)
    : QWidget(parent)
    , m_workspace(workspace)
    , m_tree(tree)
    , m_prober(workspace.prober)
    , m_meter(workspace.document, workspace.data, m_prober, workspace.jobs)
    , m_selector(newField("probeSelect", tr("The model's stages, chosen automatically")))
    , m_start(newButton("startProbe", tr("Probe")))
    , m_banner(new Banner)
    , m_hint(hintLabel())
    , m_layout(new QVBoxLayout(this))
{
    m_banner->setObjectName("probeProblem");
    connect(m_banner, &Banner::answered, this,
            [&workspace](const Answer& answer) { workspace.answer(answer); });
    m_hint->setObjectName("probeHint");
    auto* row = new QHBoxLayout;
    addLabelled(*row, tr("Modules"), m_selector,
                tr("A selector, as in the filter box, such as layer*.* or type:BasicBlock"), 1);
    row->addWidget(m_start);
    m_layout->setContentsMargins(0, 4, 0, 0);
    m_layout->setSpacing(4);
    m_layout->addLayout(row);
    m_layout->addWidget(m_banner);
    m_layout->addWidget(m_hint, 1);

    connect(m_selector, &QLineEdit::returnPressed, m_start, &QPushButton::click);
    connect(m_start, &QPushButton::clicked, this, [this, &settings] {
        settings.commit();
        m_prober.start(m_selector->text().trimmed());
    });
    connect(&settings, &PlanSettings::changed, this, [this, &settings] {
        const TuningOptions options = settings.options();
        m_prober.setSplit(options.split);
        m_meter.setTraining(options.batchSize, options.optimiser);
    });
    connect(&m_prober, &Prober::stateChanged, this, &ProbePage::showState);
    showState();
}

QString ProbePage::hintText() const
{
    if (m_prober.isRunning())
        return tr("Probing… Esc cancels.");
    if (!m_prober.canStart())
        return tr("A freeze plan needs labelled data. Drop it here, or choose it on the Evaluation "
                  "tab. Its classes need not be the model's.");
    return tr("Press Probe. On the samples of %1, it fits a linear classifier to the features at "
              "each stage, plots their "
              "accuracy on those held out, and suggests where to freeze. It edits nothing.")
        .arg(toQt(displayName(m_workspace.data.dataset()->path())));
}

void ProbePage::showState()
{
    const ProbeResultPtr& result = m_prober.result();
    if (result && m_results == nullptr) {
        m_results = new ProbeResults(m_workspace.document, m_tree, m_prober, m_meter);
        m_layout->addWidget(m_results, 1);
        insertIntoTabOrder(*m_start, *m_results);
    }
    if (m_results != nullptr)
        m_results->setVisible(result != nullptr);
    m_hint->setVisible(!result);
    m_hint->setText(hintText());
    m_start->setEnabled(m_prober.canStart());

    m_banner->showNews(m_prober.problem(),
                       result && !m_prober.isRunning() ? toQt(result->study.warnings)
                                                       : QStringList());
}

} // namespace moduscope
