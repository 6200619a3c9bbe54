#include "widgets/common/offer_bar.h"

#include "widgets/common/fields.h"
#include "widgets/common/plain_text.h"

#include <QBoxLayout>
#include <QPushButton>
#include <QStyle>

namespace moduscope {

OfferBar::OfferBar(const char* name, QWidget* parent)
    : QFrame(parent)
    , m_text(plainLabel())
    , m_row(new QHBoxLayout(this))
{
    setObjectName(name);
    setFrameShape(QFrame::StyledPanel);
    setBackgroundRole(QPalette::Base);
    setAutoFillBackground(true);
    auto* icon = new QLabel;
    icon->setPixmap(style()
                        ->standardIcon(QStyle::SP_MessageBoxInformation)
                        .pixmap(style()->pixelMetric(QStyle::PM_SmallIconSize)));
    m_row->setContentsMargins(8, 4, 4, 4);
    m_row->addWidget(icon);
    m_row->addWidget(m_text, 1);
    hide();
}

QPushButton* OfferBar::addButton(const char* name, const QString& text, const QString& toolTip)
{
    QPushButton* button = newButton(name, text, toolTip);
    m_row->addWidget(button);
    return button;
}

void OfferBar::setText(const QString& text)
{
    m_text->setText(text);
    setVisible(!text.isEmpty());
}

QString OfferBar::text() const
{
    return isHidden() ? QString() : m_text->text();
}

} // namespace moduscope
