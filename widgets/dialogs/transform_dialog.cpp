#include "widgets/dialogs/transform_dialog.h"

#include "model/compression/reading.h"
#include "model/data/labels/own_classes.h"
#include "model/document/convert.h"
#include "model/document/data_source.h"
#include "model/document/document.h"
#include "model/document/step_draft.h"
#include "widgets/common/fields.h"
#include "widgets/common/plain_text.h"
#include "widgets/dialogs/draft_view.h"

#include <QCheckBox>
#include <QDialogButtonBox>
#include <QEvent>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>

namespace moduscope {
namespace {

/// Offers a new head the data's number of classes, and int8 the data to calibrate on.
Transform fittedTo(const DataSource& data, Transform transform)
{
    const int64_t classes = data.dataset() ? ownClassCount(*data.dataset()) : 0;
    for (OptionSpec& option : transform.options) {
        if (option.name == "classes" && classes > 1)
            option.initial = double(classes);
        if (option.form == OptionSpec::Form::Data && data.dataset())
            option.initial = data.dataset()->path().string();
        if (option.name == readingOption && data.dataset())
            option.initial = readingOf(*data.dataset(), data.options());
    }
    return transform;
}

} // namespace

TransformDialog::TransformDialog(const Transform& transform, Document& document, DataSource& data,
                                 StepDraft& draft, const QString& selector, QWidget* parent)
    : QDialog(parent)
    , m_transform(transform)
    , m_document(document)
    , m_draft(draft)
    , m_selector(newField("select", tr("the whole model")))
    , m_leafOnly(new QCheckBox(tr("Only layers with their own parameters")))
    , m_preview(new DraftView(draft))
{
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(toQt(transform.title));
    setMinimumWidth(80 * fontMetrics().averageCharWidth());
    m_selector->setText(selector == "." ? QString() : selector);
    m_selector->setToolTip(
        tr("A selector, as in the filter box. Leave it empty for the whole model."));
    m_leafOnly->setObjectName("leaf_only");

    auto* form = new QFormLayout;
    form->addRow(plainLabel(toQt(transform.help)));
    form->addRow(tr("&Apply to"), m_selector);
    auto* more = new QFormLayout;
    QFormLayout* rare = addAdvanced(*more);
    rare->addRow(m_leafOnly);
    m_fields = addOptionRows(*form, *rare, fittedTo(data, transform), [this] { requestDraft(); });

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    buttons->button(QDialogButtonBox::Ok)->setText(tr("Apply"));
    auto* layout = new QVBoxLayout(this);
    layout->addLayout(form);
    layout->addLayout(more);
    layout->addWidget(m_preview, 1);
    layout->addWidget(buttons);
    QWidget* first = m_fields.empty() ? m_selector : m_fields.front().widget;
    first->setFocus();
    if (auto* line = qobject_cast<QLineEdit*>(first))
        line->selectAll();
    // With room for a usual preview, so that the buttons stay where they are when it comes.
    const int width = std::max(sizeHint().width(), minimumWidth());
    resize(width, form->heightForWidth(width) + 18 * fontMetrics().height());

    connect(buttons, &QDialogButtonBox::accepted, this, &TransformDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(m_selector, &QLineEdit::textChanged, this, &TransformDialog::requestDraft);
    connect(m_leafOnly, &QCheckBox::toggled, this, &TransformDialog::requestDraft);
    connect(&draft, &StepDraft::changed, this, &TransformDialog::applyIfTried);
    connect(&document, &Document::openingChanged, this, &QDialog::reject);
    requestDraft();
    draft.hurry();
}

Step TransformDialog::step() const
{
    const QString selector = m_selector->text().trimmed();
    Step step{m_transform.name, selector.isEmpty() ? "." : selector.toStdString(),
              m_leafOnly->isChecked()};
    step.options = readOptions(m_transform, m_fields);
    checkedOptions(step);
    return step;
}

void TransformDialog::requestDraft()
{
    m_isAccepting = false;
    try {
        m_draft.request(step());
    } catch (const Error& mistake) {
        m_draft.abandon();
        m_preview->showMistake(mistake);
    }
}

void TransformDialog::accept()
{
    StepDraft& draft = m_draft;
    // A step that failed is tried afresh, since a file that it reads may be there by now.
    if (!draft.isPending() && !draft.result())
        requestDraft();
    draft.insist();
    m_isAccepting = true;
    applyIfTried();
}

void TransformDialog::applyIfTried()
{
    const StepDraft& draft = m_draft;
    if (draft.isPending() || !std::exchange(m_isAccepting, false) || !draft.result())
        return;
    if (const AppliedStepPtr tried = draft.result()->applied) {
        QDialog::accept();
        m_document.applyTried(tried);
    }
}

void TransformDialog::done(int result)
{
    m_draft.disconnect(this);
    m_document.disconnect(this);
    m_draft.abandon();
    QDialog::done(result);
}

bool TransformDialog::event(QEvent* event)
{
    // A window does not grow by itself for text that wraps.
    if (event->type() == QEvent::LayoutRequest)
        resize(width(), std::max(height(), heightForWidth(width())));
    return QDialog::event(event);
}

} // namespace moduscope
