#include "widgets/dialogs/transform_dialog.h"

#include "model/document/convert.h"
#include "widgets/common/banner.h"
#include "widgets/common/plain_text.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>

namespace moduscope {

TransformDialog::TransformDialog(const Transform& transform, Snapshot network,
                                 const QString& selector, QWidget* parent)
    : QDialog(parent)
    , m_transform(transform)
    , m_network(std::move(network))
    , m_selector(new QLineEdit)
    , m_leafOnly(new QCheckBox(tr("Only modules that own parameters (leaf_only)")))
    , m_problem(new Banner)
{
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle(toQt(transform.title));
    setMinimumWidth(70 * fontMetrics().averageCharWidth());
    m_selector->setObjectName("select");
    m_selector->setMaxLength(INT_MAX);
    m_selector->setText(selector);
    m_selector->setToolTip(tr("A selector, as in the filter box. A dot is the whole model."));

    auto* form = new QFormLayout(this);
    form->addRow(plainLabel(toQt(transform.help)));
    form->addRow(tr("&Apply to"), m_selector);
    for (const OptionSpec& spec : transform.options) {
        auto [field, reader] = makeField(spec);
        field->setObjectName(toQt(spec.name));
        form->addRow(std::holds_alternative<bool>(spec.initial) ? QString() : toQt(spec.help),
                     field);
        if (m_readers.empty())
            field->setFocus();
        m_readers.push_back(std::move(reader));
    }
    form->addRow(QString(), m_leafOnly);
    form->addRow(m_problem);

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    buttons->button(QDialogButtonBox::Ok)->setText(tr("Apply"));
    form->addRow(buttons);
    connect(buttons, &QDialogButtonBox::accepted, this, &TransformDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
}

std::pair<QWidget*, TransformDialog::Reader> TransformDialog::makeField(const OptionSpec& spec)
{
    if (const bool* flag = std::get_if<bool>(&spec.initial)) {
        auto* box = new QCheckBox(toQt(spec.help));
        box->setChecked(*flag);
        return {box, [box] { return box->isChecked(); }};
    }
    const QString initial =
        toQt(std::visit([](const auto& value) { return concat(value); }, spec.initial));
    if (!spec.choices.empty()) {
        auto* box = new QComboBox;
        box->addItems(toQt(spec.choices));
        box->setCurrentText(initial);
        return {box, [box] { return box->currentText().toStdString(); }};
    }
    auto* line = new QLineEdit(initial);
    line->selectAll();
    if (std::holds_alternative<std::string>(spec.initial))
        return {line, [line] { return line->text().trimmed().toStdString(); }};
    return {line, [line, name = spec.name] {
                // As in Python, whatever the locale; "1,500" is refused rather than guessed at.
                bool isNumber = false;
                const double number = line->text().toDouble(&isNumber);
                if (!isNumber)
                    fail(inQuotes(name), " must be a number such as 0.5 or 1e-3");
                return number;
            }};
}

void TransformDialog::accept()
{
    try {
        Step step{m_transform.name, m_selector->text().trimmed().toStdString(),
                  m_leafOnly->isChecked()};
        for (size_t i = 0; i < m_readers.size(); ++i) {
            const OptionSpec& spec = m_transform.options[i];
            if (OptionValue value = m_readers[i](); spec.required || value != spec.initial)
                step.options[spec.name] = std::move(value);
        }
        checkedOptions(step);
        Selector(step.select).select(*m_network);
        QDialog::accept();
        emit chosen(step);
    } catch (const Error& error) {
        m_problem->showProblem(Problem::from(error));
    }
}

} // namespace moduscope
