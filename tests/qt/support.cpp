#include "tests/qt/support.h"

#include "model/document/convert.h"
#include "model/formats/open.h"

#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>
#include <QSignalSpy>

namespace moduscope::test {
namespace {

auto& registry()
{
    static std::map<QString, std::function<std::unique_ptr<QObject>()>> all;
    return all;
}

} // namespace

bool registerSuite(const QString& name, const std::function<std::unique_ptr<QObject>()>& create)
{
    return registry().emplace(name, create).second;
}

const std::map<QString, std::function<std::unique_ptr<QObject>()>>& suites()
{
    return registry();
}

QString fixture(const QString& name)
{
    return qEnvironmentVariable("MODUSCOPE_FIXTURES") + '/' + name;
}

Network openFixture(const QString& name)
{
    return openModel(toPath(fixture(name)));
}

QJsonArray expectedByPython(const QString& key)
{
    QFile file(fixture("expected.json"));
    return file.open(QIODevice::ReadOnly) ? QJsonDocument::fromJson(file.readAll())[key].toArray()
                                          : QJsonArray();
}

void addFormatRows()
{
    QTest::addColumn<QString>("file");
    for (const char* file : {"pt2.pt2", "scripted.pt", "traced.pt"})
        QTest::newRow(file) << QString(file);
}

QString errorOf(const std::function<void()>& function)
{
    try {
        function();
    } catch (const Error& error) {
        return toQt(error.what());
    }
    return {};
}

bool settle(Workspace& workspace)
{
    constexpr int patienceMs = 280'000;
    while (!workspace.jobs.isIdle()) {
        if (!QSignalSpy(&workspace.jobs, &Jobs::becameIdle).wait(patienceMs))
            return false;
    }
    // Panels are made one at a time, and their layouts, plots and painting follow.
    constexpr int turns = 8;
    for (int turn = 0; turn < turns; ++turn)
        QCoreApplication::processEvents();
    return true;
}

QString objectionsOfPython(const QString& check, const QString& path)
{
    QProcess python;
    python.start(qEnvironmentVariable("MODUSCOPE_PYTHON"),
                 {qEnvironmentVariable("MODUSCOPE_HELPER"), check, path});
    const bool agrees = python.waitForFinished(-1) && python.exitStatus() == QProcess::NormalExit
        && python.exitCode() == 0;
    return agrees ? QString() : "failed: " + python.readAllStandardError();
}

} // namespace moduscope::test
