// window-bench MODEL [FILTER...]: times the real window for bench.py, and prints JSON.

#include "app/gui/main_window.h"
#include "widgets/tree/module_tree_view.h"

#include <QApplication>
#include <QElapsedTimer>
#include <QJsonDocument>
#include <QJsonObject>
#include <QLineEdit>
#include <QTest>

#include <fstream>
#include <iostream>

namespace {

/// A line of /proc/self/status.
double megabytes(std::string_view key)
{
    std::ifstream status("/proc/self/status");
    for (std::string line; std::getline(status, line);) {
        if (line.starts_with(key))
            return std::stod(line.substr(key.size())) / 1024;
    }
    return NAN;
}

} // namespace

int main(int argc, char** argv)
{
    using namespace moduscope;
    if (qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM"))
        qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    const QStringList arguments = QApplication::arguments();
    Workspace workspace;
    MainWindow window(workspace);
    window.resize(MainWindow::preferredSize);
    window.show();
    QObject::connect(&workspace.reporter, &Reporter::failed,
                     [](const Problem& problem) { qFatal("%s", qPrintable(problem.message)); });

    // Until all the work that it causes is done, and the window has been painted.
    const auto seconds = [&](const std::function<void()>& action) {
        QElapsedTimer timer;
        timer.start();
        action();
        while (!workspace.jobs.isIdle())
            QApplication::processEvents(QEventLoop::WaitForMoreEvents);
        for (int round = 0; round < 3; ++round) // layouts, what they ask for, and painting
            QApplication::processEvents();
        return double(timer.nsecsElapsed()) / 1e9;
    };
    seconds([] {});

    const double before = megabytes("VmRSS:");
    QJsonObject figures{{"open", seconds([&] { workspace.open({arguments.at(1)}); })}};
    figures["megabytes"] = megabytes("VmHWM:") - before;
    figures["nodes"] = qint64(workspace.document.network()->outline().nodes().size());

    auto& filter = *window.findChild<QLineEdit*>("filter");
    auto& tree = *window.findChild<ModuleTreeView*>();
    const auto keepWorst = [&](const char* name, double time) {
        figures[name] = std::max(figures[name].toDouble(), time);
    };
    for (const QString& text : arguments.mid(2)) {
        keepWorst("filter", seconds([&] { filter.setText(text); }));
        keepWorst("filter", seconds([&] { filter.clear(); }));
    }
    for (int click = 0; click < 2; ++click) {
        const QPoint box = tree.checkBoxRect(tree.model()->index(0, 0)).center();
        keepWorst("freeze",
                  seconds([&] { QTest::mouseClick(tree.viewport(), Qt::LeftButton, {}, box); }));
    }
    if (workspace.document.undoStack().count() != 2)
        qFatal("the clicks froze nothing");
    std::cout << QJsonDocument(figures).toJson().toStdString();
}
