#include "widgets/common/settings.h"

#include <QSplitter>

namespace moduscope {
namespace {

constexpr const char* geometryKey = "layout/window";

QString keyOf(const QSplitter& splitter)
{
    return "layout/" + splitter.objectName();
}

QList<QSplitter*> namedSplitters(const QWidget& window)
{
    QList<QSplitter*> splitters = window.findChildren<QSplitter*>();
    splitters.removeIf([](const QSplitter* splitter) { return splitter->objectName().isEmpty(); });
    return splitters;
}

} // namespace

QSettings settings()
{
    return QSettings("Moduscope", "Moduscope");
}

void storeLayout(const QWidget& window)
{
    QSettings stored = settings();
    stored.setValue(geometryKey, window.saveGeometry());
    for (const QSplitter* splitter : namedSplitters(window))
        stored.setValue(keyOf(*splitter), splitter->saveState());
}

void restoreLayout(QWidget& window)
{
    const QSettings stored = settings();
    window.restoreGeometry(stored.value(geometryKey).toByteArray());
    for (QSplitter* splitter : namedSplitters(window))
        splitter->restoreState(stored.value(keyOf(*splitter)).toByteArray());
}

} // namespace moduscope
