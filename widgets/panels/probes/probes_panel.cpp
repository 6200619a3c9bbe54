#include "widgets/panels/probes/probes_panel.h"

#include "model/document/convert.h"
#include "model/document/data_source.h"
#include "model/document/document.h"
#include "model/document/module_selection.h"
#include "model/document/prober.h"
#include "model/document/tuning_settings.h"
#include "widgets/common/banner.h"
#include "widgets/common/commands.h"
#include "widgets/common/fields.h"
#include "widgets/common/focus.h"
#include "widgets/common/next_step.h"
#include "widgets/common/plain_text.h"
#include "widgets/common/plan_settings.h"
#include "widgets/panels/probes/probe_results.h"

#include <QAction>
#include <QBoxLayout>
#include <QLineEdit>
#include <QPushButton>

namespace moduscope {

ProbesPanel::ProbesPanel(Document& document, ModuleSelection& selection, DataSource& data,
                         TuningSettings& settings, Prober& prober, CutMeter& costs,
                         const Commands& commands)
    : m_document(document)
    , m_selection(selection)
    , m_data(data)
    , m_costs(costs)
    , m_commands(commands)
    , m_prober(prober)

    , m_selector(newField("probeSelect", tr("The model's stages, chosen automatically")))
    , m_start(newButton("startProbe", tr("Probe")))
    , m_banner(new Banner)
    , m_hint(new NextStep("probeHint", "bar-chart-steps"))
    , m_offer(new QAction(tr("Probe the layers"), this))
    , m_layout(new QVBoxLayout(this))
{
    m_banner->setObjectName("probeProblem");
    connect(m_banner, &Banner::answered, this,
            [this](const Answer& answer) { m_data.answer(answer); });
    connect(m_offer, &QAction::triggered, m_start, &QPushButton::click);
    auto* row = new QHBoxLayout;
    addLabelled(*row, tr("Modules"), m_selector,
                tr("A selector, as in the filter box, such as layer*.* or type:BasicBlock"), 1);
    row->addWidget(new PlanSettings(settings));
    row->addWidget(m_start);
    setFocusProxy(m_start);
    m_start->setAutoDefault(true);
    m_layout->setSpacing(4);
    m_layout->addLayout(row);
    m_layout->addWidget(m_banner);
    m_layout->addWidget(m_hint, 1);

    connect(m_selector, &QLineEdit::returnPressed, m_start, &QPushButton::click);
    connect(m_start, &QPushButton::clicked, this,
            [this] { m_prober.start(m_selector->text().trimmed()); });
    connect(&m_prober, &Prober::changed, this, &ProbesPanel::showState);
    showState();
}

void ProbesPanel::offerNextStep()
{
    if (m_prober.isRunning())
        m_hint->offer(tr("Probing… Esc cancels."));
    else if (!m_prober.canStart())
        m_hint->offer(tr("Probes measure where to freeze, and need labelled data. Its classes need "
                         "not be the model's."),
                      m_commands.dataOffers());
    else
        m_hint->offer(
            tr("Probing fits a linear classifier to the features of %1 at each stage, plots its "
               "accuracy on held-out samples, and suggests where to freeze. It edits nothing.")
                .arg(toQt(displayName(m_data.dataset()->path()))),
            {m_offer});
}

void ProbesPanel::showState()
{
    const ProbeResultPtr& result = m_prober.result();
    if (result && m_results == nullptr) {
        m_results = new ProbeResults(m_document, m_selection, m_prober, m_costs);
        m_layout->addWidget(m_results, 1);
        insertIntoTabOrder(*m_start, *m_results);
    }
    if (m_results != nullptr)
        m_results->setVisible(result != nullptr);
    m_hint->setVisible(!result);
    offerNextStep();
    m_start->setEnabled(m_prober.canStart());

    m_banner->showNews(m_prober.problem(),
                       result && !m_prober.isRunning() ? toQt(result->study.warnings)
                                                       : QStringList());
}

} // namespace moduscope
