#include "widgets/common/plan_settings.h"

#include "model/document/tuner.h"
#include "model/document/tuning_settings.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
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

PlanSettings::PlanSettings(TuningSettings& settings)
    : m_settings(settings)
{
    setObjectName("planSettings");
    setText(tr("Settings…"));
    connect(this, &QPushButton::clicked, this, &PlanSettings::edit);
    connect(&settings, &TuningSettings::changed, this, &PlanSettings::showValues);
    showValues();
}

void PlanSettings::showValues()
{
    const auto& [split, batchSize, optimiser] = m_settings.values();
    setToolTip(tr("%1% held out, seed %2, batches of %3, %4")
                   .arg(qRound(100 * split.heldOut))
                   .arg(split.seed)
                   .arg(batchSize)
                   .arg(optimiserTitle(optimiser)));
}

void PlanSettings::edit()
{
    const TuningSettings::Values& now = m_settings.values();
    QSpinBox* heldOut = newSpinBox("planHeldOut", 5, 95, qRound(100 * now.split.heldOut));
    heldOut->setSuffix("%");
    heldOut->setSingleStep(5);
    heldOut->setToolTip(tr("The share of each class that neither probes nor trials are fitted to"));
    QSpinBox* seed = newSpinBox("planSeed", 0, 99'999, int(now.split.seed));
    seed->setToolTip(tr("For the split, the order of batches and dropout"));
    QSpinBox* batchSize = newSpinBox("planBatchSize", 1, 65'536, int(now.batchSize));
    auto* optimiser = new QComboBox;
    optimiser->setObjectName("planOptimiser");
    for (const OptimiserKind kind : {OptimiserKind::AdamW, OptimiserKind::Sgd})
        optimiser->addItem(optimiserTitle(kind));
    optimiser->setCurrentIndex(int(now.optimiser));

    auto* dialog = new QDialog(window());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(tr("Settings of probes and trials"));
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    auto* form = new QFormLayout(dialog);
    form->addRow(tr("&Held out"), heldOut);
    form->addRow(tr("&Seed"), seed);
    form->addRow(tr("&Batch size"), batchSize);
    form->addRow(tr("O&ptimiser"), optimiser);
    form->addRow(buttons);
    connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    connect(dialog, &QDialog::accepted, &m_settings,
            [&settings = m_settings, heldOut, seed, batchSize, optimiser] {
                settings.set({{heldOut->value() / 100.0, uint32_t(seed->value())},
                              batchSize->value(),
                              OptimiserKind(optimiser->currentIndex())});
            });
    dialog->open();
}

} // namespace moduscope
