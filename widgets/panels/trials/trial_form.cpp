#include "widgets/panels/trials/trial_form.h"

#include "widgets/common/fields.h"
#include "widgets/common/focus.h"
#include "widgets/common/plan_settings.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QKeyEvent>
#include <QLineEdit>
#include <QPushButton>
#include <QSpinBox>

#include <cmath>

namespace moduscope {
namespace {

enum Length { Epochs, Steps };

} // namespace

TrialForm::TrialForm(TuningSettings& settings, QWidget* parent)
    : QWidget(parent)
    , m_scope(new QComboBox)
    , m_length(new QSpinBox)
    , m_unit(new QComboBox)
    , m_rate(newField("trialRate", tr("automatic")))
    , m_dropout(new QCheckBox(tr("Dropout")))
    , m_start(newButton("startTrial", tr("Start")))
    , m_cancel(newButton("cancelTrial", tr("Cancel")))
{
    m_scope->setObjectName("trialScope");
    m_scope->addItem(tr("what is trainable now"), int(TrialScope::Trainable));
    m_scope->addItem(tr("only the head"), int(TrialScope::HeadOnly));
    m_length->setObjectName("trialLength");
    m_length->setRange(1, 99'999);
    m_length->setValue(int(TuningOptions().epochs));
    m_unit->setObjectName("trialUnit");
    m_unit->setAccessibleName(tr("Unit of the length"));
    m_unit->addItems({tr("epochs"), tr("steps")});
    m_rate->setFixedWidth(fontMetrics().horizontalAdvance(m_rate->placeholderText() + "MM"));
    m_dropout->setObjectName("trialDropout");
    m_dropout->setChecked(TuningOptions().dropout);
    m_dropout->setToolTip(tr("Switch on the dropout that follows the frozen part"));

    auto* row = new QHBoxLayout(this);
    row->setContentsMargins({});
    row->setSpacing(4);
    addLabelled(*row, tr("Train"), m_scope,
                tr("Either way on a copy, so the model stays as it is"));
    addLabelled(*row, tr("for"), m_length, {});
    m_length->setAccessibleName(tr("Length"));
    row->addWidget(m_unit);
    addLabelled(*row, tr("Learning rate"), m_rate,
                tr("If empty, it follows from the optimiser and from how much is trainable"));
    row->addSpacing(4);
    row->addWidget(m_dropout);
    row->addStretch();
    row->addWidget(new PlanSettings(settings));
    row->addWidget(m_start);
    row->addWidget(m_cancel);

    connect(m_start, &QPushButton::clicked, this, &TrialForm::submitted);
    connect(m_cancel, &QPushButton::clicked, this, &TrialForm::cancelled);
}

TuningOptions TrialForm::completed(TuningOptions options) const
{
    if (const QString rate = m_rate->text().trimmed(); !rate.isEmpty()) {
        options.learningRate = rate.toDouble(); // 0 if it is no number
        if (!std::isfinite(options.learningRate) || options.learningRate <= 0)
            fail("The learning rate must be a number above 0, such as 0.001 or 1e-4, or empty.");
    }
    (m_unit->currentIndex() == Epochs ? options.epochs : options.steps) = m_length->value();
    options.dropout = m_dropout->isChecked();
    return options;
}

TrialScope TrialForm::scope() const
{
    return TrialScope(m_scope->currentData().toInt());
}

void TrialForm::setState(bool canStart, bool isRunning)
{
    setEnabledGently(*m_start, canStart && !isRunning);
    setEnabledGently(*m_cancel, isRunning);
}

void TrialForm::keyPressEvent(QKeyEvent* event)
{
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter)
        m_start->click();
    else
        QWidget::keyPressEvent(event);
}

} // namespace moduscope
