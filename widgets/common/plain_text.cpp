#include "widgets/common/plain_text.h"

namespace moduscope {

QLabel* plainLabel(const QString& text, QWidget* parent)
{
    auto* label = new QLabel(parent);
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    label->setWordWrap(true);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label->setMinimumWidth(1); // or a long path would widen the window
    return label;
}

QLabel* hintLabel(const QString& text, QWidget* parent)
{
    QLabel* label = plainLabel(text, parent);
    label->setAlignment(Qt::AlignCenter);
    label->setForegroundRole(QPalette::PlaceholderText);
    label->setMargin(16);
    return label;
}

QString plainToolTip(const QString& text)
{
    return "<p style='white-space:pre'>" + text.toHtmlEscaped() + "</p>";
}

QString shortCount(int64_t count)
{
    if (count < 1000)
        return QString::number(count);
    auto value = double(count) / 1000;
    for (const char* unit : {" k", " M", " B"}) {
        if (value < 999.5)
            return QString::number(value, 'f', value < 99.95 ? 1 : 0) + unit;
        value /= 1000;
    }
    return QString::number(value, 'f', 1) + " T";
}

} // namespace moduscope
