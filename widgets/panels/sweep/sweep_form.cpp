#include "widgets/panels/sweep/sweep_form.h"

#include "model/document/convert.h"
#include "model/document/module_selection.h"
#include "model/eval/sweep.h"
#include "widgets/common/fields.h"

#include <QComboBox>
#include <QFormLayout>
#include <QHBoxLayout>
#include <QKeyEvent>
#include <QLineEdit>
#include <QPushButton>

#include <utility>

namespace moduscope {

SweepForm::SweepForm(const ModuleSelection& selection, QWidget* parent)
    : QWidget(parent)
    , m_selector(newField("sweepSelect"))
    , m_op(new QComboBox)
    , m_start(new QPushButton(tr("Sweep")))
    , m_form(new QFormLayout(this))
{
    m_selector->setAccessibleName(tr("Modules"));
    m_selector->setToolTip(tr("A selector, as in the filter box, such as layer*.* or type:Conv2d"));
    m_op->setObjectName("sweepOp");
    m_op->setAccessibleName(tr("Transform"));
    for (const std::string& op : sweepOps())
        m_op->addItem(toQt(transformNamed(op).title));
    m_start->setObjectName("startSweep");
    auto* fromTree = new QPushButton(tr("The selection"));
    fromTree->setObjectName("sweepFromTree");
    fromTree->setToolTip(tr("Take the selected rows, or else the filter"));

    const auto addRow = [this](const QString& label, QWidget* field, QPushButton* button) {
        auto* row = new QHBoxLayout;
        row->addWidget(field, 1);
        row->addWidget(button);
        m_form->addRow(label, row);
    };
    m_form->setContentsMargins({});
    addRow(tr("Modules"), m_selector, fromTree);
    addRow(tr("Transform"), m_op, m_start);
    m_start->setMinimumWidth(fromTree->sizeHint().width());

    // Only on request: a click on a bar changes the tree's selection too.
    connect(fromTree, &QPushButton::clicked, this, [this, &selection] {
        const QString selector = selection.selector();
        m_selector->setText(selector == "." ? QString() : selector);
    });
    connect(m_op, &QComboBox::currentIndexChanged, this, &SweepForm::showOptions);
    connect(m_start, &QPushButton::clicked, this, &SweepForm::submitted);
    showOptions();
}

const Transform& SweepForm::transform() const
{
    return transformNamed(sweepOps().at(m_op->currentIndex()));
}

void SweepForm::showOptions()
{
    for (const OptionField& field : m_fields)
        m_form->removeRow(field.widget);
    m_fields = addOptionRows(*m_form, *m_form, transform(), [] {});
    m_op->setToolTip(toQt(transform().help));
    m_selector->setPlaceholderText(transform().name == "ablate"
                                       ? tr("Every head of every attention module")
                                       : tr("Every layer with a weight matrix or kernel"));
    QWidget* previous = m_op;
    for (const OptionField& field : m_fields)
        setTabOrder(std::exchange(previous, field.widget), field.widget);
}

Step SweepForm::step() const
{
    const std::string selector = m_selector->text().trimmed().toStdString();
    Step step{transform().name, selector.empty() ? "." : selector};
    step.options = readOptions(transform(), m_fields);
    checkedOptions(step);
    return step;
}

void SweepForm::setCanStart(bool canStart)
{
    m_start->setEnabled(canStart);
}

void SweepForm::clearModules()
{
    m_selector->clear();
}

void SweepForm::keyPressEvent(QKeyEvent* event)
{
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter)
        m_start->click();
    else
        QWidget::keyPressEvent(event);
}

} // namespace moduscope
