#include "widgets/evaluation/what_if_bar.h"

#include "model/document/convert.h"
#include "model/document/workspace.h"
#include "widgets/common/plain_text.h"

#include <QCheckBox>
#include <QHBoxLayout>
#include <QLabel>
#include <QPushButton>
#include <QSpinBox>

namespace moduscope {
namespace {

constexpr int64_t mebibyte = int64_t{1} << 20;

QString notesOn(const Evaluation& evaluation)
{
    const QString way = evaluation.usedCache ? WhatIfBar::tr("Started from kept activations.")
        : evaluation.wasOptimised            ? WhatIfBar::tr("Ran in full, by the faster plan.")
        : evaluation.notes.empty()           ? WhatIfBar::tr("Ran in full, as the model is.")
                                             : QString();
    return (QStringList{way} + toQt(evaluation.notes)).join(' ').trimmed();
}

} // namespace

WhatIfBar::WhatIfBar(Workspace& workspace, QWidget* parent)
    : QWidget(parent)
    , m_workspace(workspace)
    , m_live(new QCheckBox(tr("Live")))
    , m_keep(new QPushButton(tr("Keep run")))
    , m_notes(plainLabel())
    , m_exact(new QCheckBox(tr("Exact")))
    , m_budget(new QSpinBox)
    , m_use(new QLabel)
{
    m_live->setObjectName("live");
    m_live->setToolTip(tr("Evaluate again after each edit that changes the outputs (Shift+F5)"));
    m_keep->setObjectName("keepRun");
    m_keep->setToolTip(tr("Keep the live run, which the next one would replace"));
    m_notes->setObjectName("runNotes");
    m_notes->setForegroundRole(QPalette::PlaceholderText);
    m_exact->setObjectName("exact");
    m_exact->setToolTip(tr("Run the model as it is, without the faster plan or the cache"));
    m_budget->setObjectName("cacheBudget");
    m_budget->setAccessibleName(tr("Cache budget"));
    m_budget->setToolTip(
        tr("Memory on the device for inputs and activations, from which later runs start"));
    m_budget->setRange(0, 999'999);
    m_budget->setSingleStep(256);
    m_budget->setSuffix(tr(" MiB"));
    m_budget->setKeyboardTracking(false); // the first digit of a larger budget would empty it
    m_use->setObjectName("cacheUse");

    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_live);
    layout->addWidget(m_keep);
    layout->addWidget(m_notes, 1);
    layout->addWidget(m_exact);
    layout->addSpacing(8);
    layout->addWidget(new QLabel(tr("Cache")));
    layout->addWidget(m_budget);
    layout->addWidget(m_use);

    Evaluator& evaluator = workspace.evaluator;
    connect(m_live, &QCheckBox::clicked, &workspace.live, &LiveEvaluation::setOn);
    connect(m_keep, &QPushButton::clicked, &evaluator, &Evaluator::keepLiveRun);
    connect(m_exact, &QCheckBox::clicked, &evaluator, &Evaluator::setExact);
    connect(m_budget, &QSpinBox::valueChanged, this,
            [&evaluator](int size) { evaluator.setCacheBudget(size * mebibyte); });
    connect(&workspace.live, &LiveEvaluation::switched, this, &WhatIfBar::showSettings);
    connect(&evaluator, &Evaluator::settingsChanged, this, &WhatIfBar::showSettings);
    connect(&evaluator, &Evaluator::stateChanged, this, &WhatIfBar::showRun);
    // A sweep fills the cache too.
    connect(&workspace.jobs, &Jobs::activityChanged, this, &WhatIfBar::showUse);
    showSettings();
    showRun();
}

void WhatIfBar::showSettings()
{
    const Evaluator& evaluator = m_workspace.evaluator;
    m_live->setChecked(m_workspace.live.isOn());
    m_exact->setChecked(evaluator.isExact());
    m_budget->setValue(int(evaluator.cache().budget() / mebibyte));
    showUse();
}

void WhatIfBar::showRun()
{
    const Evaluator& evaluator = m_workspace.evaluator;
    const RunPtr& run = evaluator.result();
    m_keep->setEnabled(run && run == evaluator.liveRun());
    m_notes->setText(run && run->network ? notesOn(run->evaluation) : QString());
}

void WhatIfBar::showUse()
{
    const int64_t bytes = m_workspace.evaluator.cache().bytes();
    m_use->setText(tr("%1 MiB in use").arg((bytes + mebibyte - 1) / mebibyte));
}

} // namespace moduscope
