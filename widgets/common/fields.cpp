#include "widgets/common/fields.h"
#include "widgets/common/icons.h"

#include <QAction>
#include <QDir>
#include <QFormLayout>
#include <QHBoxLayout>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QPushButton>
#include <QToolButton>

namespace moduscope {
namespace {

/// A form gives its label to the row, whereas a screen reader asks the field and the button.
class BrowseRow : public QWidget {
protected:
    void showEvent(QShowEvent* /*event*/) override
    {
        for (const QLabel* label : window()->findChildren<QLabel*>()) {
            if (label->buddy() != this)
                continue;
            const QString name = label->text().remove('&');
            focusProxy()->setAccessibleName(name);
            findChild<QPushButton*>()->setAccessibleName(QPushButton::tr("Browse: %1").arg(name));
        }
    }
};

} // namespace

QLineEdit* newField(const char* name, const QString& placeholder)
{
    auto* field = new QLineEdit;
    field->setObjectName(name);
    field->setMaxLength(INT_MAX);
    field->setPlaceholderText(placeholder);
    return field;
}

QPushButton* newButton(const char* name, const QString& text, const QString& toolTip)
{
    auto* button = new QPushButton(text);
    button->setObjectName(name);
    button->setToolTip(toolTip);
    return button;
}

QPushButton* buttonFor(QAction& action)
{
    auto* button = new QPushButton;
    button->setObjectName(action.objectName());
    button->setAutoDefault(true); // so that Enter presses it
    const auto follow = [button, &action] {
        button->setText(action.iconText());
        button->setEnabled(action.isEnabled());
    };
    QObject::connect(&action, &QAction::changed, button, follow);
    if (action.menu() != nullptr)
        button->setMenu(action.menu());
    else
        QObject::connect(button, &QPushButton::clicked, &action, &QAction::trigger);
    follow();
    return button;
}

QToolButton* iconButtonFor(QAction& action)
{
    auto* button = new QToolButton;
    button->setObjectName(action.objectName());
    button->setDefaultAction(&action);
    button->setAutoRaise(true);
    button->setFocusPolicy(Qt::TabFocus);
    return button;
}

QFormLayout* addAdvanced(QFormLayout& form, bool isOpen)
{
    auto* toggle = new QToolButton;
    toggle->setObjectName("advanced");
    toggle->setText(QToolButton::tr("Advanced"));
    toggle->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    toggle->setAutoRaise(true);
    toggle->setFocusPolicy(Qt::TabFocus);
    auto* content = new QWidget;
    auto* rare = new QFormLayout(content);
    rare->setContentsMargins({});
    form.addRow(toggle);
    form.addRow(content);

    const auto setOpen = [toggle, content](bool opens) {
        content->setVisible(opens);
        toggle->setIcon(icon(opens ? "chevron-down" : "chevron-right"));
    };
    QObject::connect(toggle, &QToolButton::clicked, content,
                     [setOpen, content] { setOpen(content->isHidden()); });
    toggle->setIcon(icon(isOpen ? "chevron-down" : "chevron-right"));
    if (!isOpen)
        content->hide();
    return rare;
}

QWidget* withBrowseButton(QLineEdit* field, const std::function<void(const PathCallback&)>& ask)
{
    auto* row = new BrowseRow;
    auto* button = new QPushButton(QPushButton::tr("Browse…"));
    button->setObjectName(field->objectName() + "Browse");
    button->setAutoDefault(false);
    auto* layout = new QHBoxLayout(row);
    layout->setContentsMargins({});
    layout->addWidget(field, 1);
    layout->addWidget(button);
    row->setFocusProxy(field);
    QObject::connect(button, &QPushButton::clicked, field,
                     [field, ask] { ask([field](const QString& path) { field->setText(path); }); });
    return row;
}

QString pathIn(const QLineEdit& field)
{
    const QString text = field.text().trimmed();
    return text.startsWith("~/") ? QDir::homePath() + text.mid(1) : text;
}

} // namespace moduscope
