#include "tests/qt/support.h"

#include <QApplication>
#include <QStandardPaths>

/// moduscope-tests SUITE [Qt Test's arguments]
int main(int argc, char** argv)
{
    if (qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM"))
        qputenv("QT_QPA_PLATFORM", "offscreen");
    QStandardPaths::setTestModeEnabled(true);
    QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
    const QApplication application(argc, argv);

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
