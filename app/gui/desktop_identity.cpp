#include "app/gui/desktop_identity.h"

#include <QGuiApplication>
#include <QIcon>

// Qt's macro works only outside any namespace.
static void loadIconResource()
{
    Q_INIT_RESOURCE(icon);
}

namespace moduscope {

void setDesktopIdentity()
{
    loadIconResource();
    QGuiApplication::setDesktopFileName("moduscope");
    // Qt reads SVG only with a plug-in that not every system has.
    QGuiApplication::setWindowIcon(QIcon(":/desktop/moduscope.png"));
}

} // namespace moduscope
