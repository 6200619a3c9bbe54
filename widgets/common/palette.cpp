#include "widgets/common/palette.h"

#include <QApplication>
#include <QPalette>

namespace moduscope {

void mendPlaceholderColour()
{
    QPalette palette = QApplication::palette();
    QColor text = palette.text().color();
    if (text.lightness() < 128 || palette.placeholderText().color().lightness() > 64)
        return;
    text.setAlpha(140);
    palette.setColor(QPalette::PlaceholderText, text);
    QApplication::setPalette(palette);
}

} // namespace moduscope
