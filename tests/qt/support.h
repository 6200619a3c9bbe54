#pragma once

#include "model/document/workspace.h"

#include <QJsonArray>
#include <QTest>

namespace moduscope::test {

/// Makes a suite available under its name on the command line.
bool registerSuite(const QString& name, const std::function<std::unique_ptr<QObject>()>& create);
const std::map<QString, std::function<std::unique_ptr<QObject>()>>& suites();

template <typename Suite> bool registerSuite(const QString& name)
{
    return registerSuite(name, [] { return std::make_unique<Suite>(); });
}

/// The path of a file that tests/python/qt_helper.py has generated.
QString fixture(const QString& name);
Network openFixture(const QString& name);
/// Values that it has computed with PyTorch.
QJsonArray expectedByPython(const QString& key);

/// What one of its checks has against an export; empty if nothing.
QString objectionsOfPython(const QString& check, const QString& path);

/// Adds the column "file", with the same model as a .pt2, scripted and traced.
void addFormatRows();

/// The message of the Error that `function` throws; empty if it throws none.
QString errorOf(const std::function<void()>& function);

/// Processes events until no job is left. False if that does not happen.
[[nodiscard]] bool settle(Workspace& workspace);

} // namespace moduscope::test

#define VERIFY_CONTAINS(text, part) QVERIFY2((text).contains(part), qPrintable(text))
