#include "widgets/freeze_plan/plan_settings.h"

#include "model/document/tuner.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QSpinBox>

namespace moduscope {
namespace {

QSpinBox* newSpinBox(const char* name, int lowest, int highest, int value)
{
    auto* box = new QSpinBox;
    box->setObjectName(name);
    box->setRange(lowest, highest);
    box->setValue(value);
    box->setKeyboardTracking(false); // or typing 128 would time batches of 1 and 12
    return box;
}

} // namespace

void addLabelled(QBoxLayout& row, const QString& label, QWidget* field, const QString& toolTip,
                 int stretch)
{
    auto* caption = new QLabel(label);
    caption->setBuddy(field);
    caption->setToolTip(toolTip);
    field->setAccessibleName(label);
    field->setToolTip(toolTip);
    if (row.count() > 0)
        row.addSpacing(4);
    row.addWidget(caption);
    row.addWidget(field, stretch);
}

PlanSettings::PlanSettings(QWidget* parent)
    : QWidget(parent)
    , m_heldOut(newSpinBox("planHeldOut", 5, 95, qRound(100 * SplitOptions().heldOut)))
    , m_seed(newSpinBox("planSeed", 0, 99'999, int(SplitOptions().seed)))
    , m_batchSize(newSpinBox("planBatchSize", 1, 65'536, int(TuningOptions().batchSize)))
    , m_optimiser(new QComboBox)
{
    m_heldOut->setSuffix("%");
    m_heldOut->setSingleStep(5);
    m_optimiser->setObjectName("planOptimiser");
    for (const OptimiserKind kind : {OptimiserKind::AdamW, OptimiserKind::Sgd})
        m_optimiser->addItem(optimiserTitle(kind), int(kind));

    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(0, 0, 0, 2);
    row->setSpacing(4);
    addLabelled(*row, tr("Held out"), m_heldOut,
                tr("The share of each class that neither probes nor trials are fitted to"));
    addLabelled(*row, tr("Seed"), m_seed, tr("For the split, the order of batches and dropout"));
    addLabelled(*row, tr("Batch size"), m_batchSize, tr("For the costs of cuts, and for trials"));
    addLabelled(*row, tr("Optimiser"), m_optimiser, tr("For the costs of cuts, and for trials"));

    for (QSpinBox* box : {m_heldOut, m_seed, m_batchSize})
        connect(box, &QSpinBox::valueChanged, this, &PlanSettings::changed);
    connect(m_optimiser, &QComboBox::currentIndexChanged, this, &PlanSettings::changed);
}

TuningOptions PlanSettings::options() const
{
    return {.optimiser = OptimiserKind(m_optimiser->currentData().toInt()),
            .batchSize = m_batchSize->value(),
            .split = {m_heldOut->value() / 100.0, uint32_t(m_seed->value())}};
}

void PlanSettings::commit()
{
    for (QSpinBox* box : {m_heldOut, m_seed, m_batchSize})
        box->interpretText();
}

} // namespace moduscope
