#include "widgets/common/settings.h"
#include "model/document/convert.h"

#include <QDir>
#include <QFile>
#include <QStandardPaths>

namespace moduscope {

namespace {

const QStringList themeNames = {"system", "light", "dark"};

/// Moves the file of version 0.1 into the folder that has the rest of the configuration.
void moveOldSettings()
{
    QDir folder(QStandardPaths::writableLocation(QStandardPaths::GenericConfigLocation));
    if (folder.exists("Moduscope/Moduscope.conf") && folder.mkpath("moduscope")
        && folder.rename("Moduscope/Moduscope.conf", "moduscope/moduscope.conf"))
        folder.rmdir("Moduscope");
}

} // namespace

QSettings settings()
{
    moveOldSettings();
    return QSettings("moduscope", "moduscope");
}

std::optional<Theme> themeNamed(const QString& name)
{
    return themeNames.contains(name) ? std::optional(Theme(themeNames.indexOf(name)))
                                     : std::nullopt;
}

Preferences Preferences::stored()
{
    const QSettings file = settings();
    Preferences chosen{.theme = themeNamed(file.value("theme").toString()).value_or(Theme::System),
                       .device = file.value("run/device").toString(),
                       .isExact = file.value("run/exact").toBool(),
                       .python = file.value("import/python").toString()};
    for (const Precision precision : allPrecisions) {
        if (file.value("run/precision").toString().toStdString() == precisionTitle(precision))
            chosen.precision = precision;
    }
    chosen.cacheBytes =
        std::max<qint64>(0, file.value("run/cacheBytes", qint64(chosen.cacheBytes)).toLongLong());
    return chosen;
}

void Preferences::store() const
{
    QSettings file = settings();
    file.setValue("theme", themeNames[qsizetype(theme)]);
    file.setValue("run/device", device);
    file.setValue("run/precision", toQt(precisionTitle(precision)));
    file.setValue("run/exact", isExact);
    file.setValue("run/cacheBytes", qint64(cacheBytes));
    file.setValue("import/python", python);
}

} // namespace moduscope
