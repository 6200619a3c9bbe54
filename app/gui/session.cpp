#include "app/gui/session.h"

#include <QCoreApplication>

namespace moduscope {

Session::Session(const std::function<void(Session&)>& prepare)
    : QObject(qApp)
{
    connect(&window, &MainWindow::closed, this, &QObject::deleteLater);
    connect(&window, &MainWindow::newWindowRequested, this, [this, prepare] {
        MainWindow& other = (new Session(prepare))->window;
        other.move(window.pos() + QPoint(2, 2) * window.fontMetrics().height());
        other.show();
    });
    prepare(*this);
}

} // namespace moduscope
