// Times the real window for bench.py, and prints JSON.
//     window-bench MODEL [--undo | FILTER...]
//     window-bench --review TRUE.npy PREDICTED.npy [NAMES]
//     window-bench --sliders ANNOTATIONS.json RESULTS.json
//     window-bench (--run | --diagnose) MODEL DATA
//     window-bench --stalls (MODEL DATA [RECIPE] | TRUE.npy PREDICTED.npy...)

#include "app/gui/main_window.h"
#include "tests/bench/review_bench.h"
#include "tests/bench/run_bench.h"
#include "tests/bench/stall_bench.h"
#include "widgets/panels/modules/module_tree_view.h"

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

/// Freezes the whole model by a click and undoes that by its keys, several times over.
QJsonObject freezeAndUndo(moduscope::Document& document, moduscope::ModuleTreeView& tree,
                          const moduscope::Timer& seconds)
{
    constexpr size_t repeats = 9;
    const moduscope::Snapshot original = document.original();
    const QPoint box = tree.checkBoxRect(tree.model()->index(0, 0)).center();
    const double before = megabytes("VmRSS:");
    std::map<QString, std::vector<double>> times;
    double added = 0;
    int copied = 0;
    for (size_t repeat = 0; repeat < repeats; ++repeat) {
        times["freeze"].push_back(
            seconds([&] { QTest::mouseClick(tree.viewport(), Qt::LeftButton, {}, box); }));
        const moduscope::Network& frozen = *document.network();
        if (frozen.countParameters().trainable != 0)
            qFatal("the click froze nothing");
        for (moduscope::TensorId id = 0; id < frozen.tensorCount(); ++id)
            copied += frozen.tensor(id).value.sharesMemoryWith(original->tensor(id).value) ? 0 : 1;
        added = std::max(added, megabytes("VmRSS:") - before);
        times["undo"].push_back(seconds([&] { QTest::keySequence(&tree, QKeySequence::Undo); }));
        if (document.network() != original)
            qFatal("the keys undid nothing");
    }
    QJsonObject figures{
        {"added", added}, {"copied", copied}, {"tensors", qint64(original->tensorCount())}};
    for (auto& [name, all] : times) {
        std::ranges::sort(all);
        figures[name] = all[repeats / 2];
        figures[name + "_worst"] = all.back();
    }
    return figures;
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
    const std::map<QString, decltype(&timeReview)> timers = {{"--review", timeReview},
                                                             {"--sliders", timeSliders},
                                                             {"--stalls", timeStalls},
                                                             {"--diagnose", timeDiagnosis}};
    if (const auto timer = timers.find(arguments.value(1)); timer != timers.end()) {
        const QJsonDocument figures(timer->second(workspace, window, arguments.mid(2), seconds));
        std::cout << figures.toJson().toStdString();
        return 0;
    }
    if (arguments.value(1) == "--run") {
        seconds([&] { workspace.open({.model = arguments.at(2), .data = arguments.at(3)}); });
        std::cout << QJsonDocument(timeRuns(workspace, window, seconds)).toJson().toStdString();
        return 0;
    }

    const double before = megabytes("VmRSS:");
    QJsonObject figures{{"open", seconds([&] { workspace.open({arguments.at(1)}); })}};
    figures["megabytes"] = megabytes("VmHWM:") - before;
    figures["nodes"] = qint64(workspace.document.network()->outline().nodes().size());

    auto& filter = *window.findChild<QLineEdit*>("filter");
    auto& tree = *window.findChild<ModuleTreeView*>();
    if (arguments.contains("--undo")) {
        std::cout << QJsonDocument(freezeAndUndo(workspace.document, tree, seconds))
                         .toJson()
                         .toStdString();
        return 0;
    }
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
