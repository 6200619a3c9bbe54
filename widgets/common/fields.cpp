#include "widgets/common/fields.h"

#include <QDir>
#include <QHBoxLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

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
