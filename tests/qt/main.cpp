#include "app/gui/desktop_identity.h"
#include "tests/qt/support.h"

#include <QApplication>
#include <QTemporaryDir>

/// moduscope-tests SUITE [Qt Test's arguments]
int main(int argc, char** argv)
{
    if (qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM"))
        qputenv("QT_QPA_PLATFORM", "offscreen");
    // Suites run side by side, and none may see another's settings or autosaves, or the user's.
    const QTemporaryDir home;
    qputenv("XDG_CONFIG_HOME", QFile::encodeName(home.filePath("config")));
    qputenv("XDG_STATE_HOME", QFile::encodeName(home.filePath("state")));
    QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
    const QApplication application(argc, argv);

    moduscope::setDesktopIdentity();
    QStringList arguments = QApplication::arguments();
    const auto& suites = moduscope::test::suites();
    const auto suite = suites.find(arguments.value(1));
    if (suite == suites.end()) {
        qCritical("The first argument must name a suite. ctest runs them all.");
        return 2;
    }
    arguments.removeAt(1);
    return QTest::qExec(suite->second().get(), arguments);
}
