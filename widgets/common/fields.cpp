#include "widgets/common/fields.h"

#include <QDir>
#include <QHBoxLayout>
#include <QLineEdit>
#include <QPushButton>

namespace moduscope {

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
    auto* row = new QWidget;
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
