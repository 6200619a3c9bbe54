#include "app/gui/session.h"

#include <QCoreApplication>

namespace moduscope {

Session::Session(const std::function<void(Session&)>& prepare)
    : QObject(qApp)
{
    connect(&window, &MainWindow::closed, this, &QObject::deleteLater);
    connect(&window, &MainWindow::newWindowRequested, this,
            [prepare] { (new Session(prepare))->window.show(); });
    prepare(*this);
}

} // namespace moduscope
