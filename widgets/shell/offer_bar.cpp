#include "widgets/shell/offer_bar.h"

#include "widgets/common/banner.h"
#include "widgets/common/fields.h"
#include "widgets/common/plain_text.h"

#include <QBoxLayout>
#include <QPushButton>

namespace moduscope {

OfferBar::OfferBar(const char* name, QWidget* parent)
    : QFrame(parent)
    , m_text(plainLabel())
    , m_row(new QHBoxLayout(this))
{
    setObjectName(name);
    m_row->addWidget(new IconView(fontMetrics().height(), iconFor(Tone::Information)));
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

void OfferBar::paintEvent(QPaintEvent* /*event*/)
{
    paintMessageBox(*this, Tone::Information);
}

} // namespace moduscope
