#include "app/gui/desktop_identity.h"
#include "app/gui/draw_matrix.h"
#include "app/gui/examples.h"
#include "app/gui/session.h"
#include "model/document/convert.h"
#include "model/document/prediction_drop.h"
#include "widgets/common/theme.h"
#include "widgets/shell/workbench.h"

#include <QApplication>
#include <QCommandLineParser>
#include <QRegularExpression>
#include <QSaveFile>
#include <QTimer>

#include <csignal>
#include <iostream>
#include <optional>
#include <string_view>

namespace moduscope {
namespace {

constexpr int badInput = 2;

int complain(const QString& message)
{
    std::cerr << "moduscope: " << message.toStdString() << '\n';
    return badInput;
}

/// Saves the window and ends the program once nothing is left to do, or at the first failure.
void screenshotWhenIdle(MainWindow& window, Workspace& workspace, const QString& path)
{
    const auto save = [&window, path] {
        QSaveFile file(path);
        const bool saved =
            file.open(QIODevice::WriteOnly) && window.grab().save(&file, "PNG") && file.commit();
        QCoreApplication::exit(saved ? 0 : complain(path + ": " + file.errorString()));
    };
    QObject::connect(&workspace.reporter, &Reporter::failed, &window,
                     [&window, &workspace](const Problem& problem) {
                         workspace.jobs.disconnect(&window);
                         workspace.reporter.disconnect(&window);
                         QCoreApplication::exit(complain(problem.message));
                     });
    // Panels start jobs of their own when they are first painted.
    auto* quiet = new QTimer(&window);
    constexpr int layoutsAndReplotsMs = 150;
    quiet->setSingleShot(true);
    quiet->setInterval(layoutsAndReplotsMs);
    QObject::connect(&workspace.jobs, &Jobs::becameIdle, &window, [quiet] { quiet->start(); });
    quiet->callOnTimeout([&workspace, save] {
        if (workspace.jobs.isIdle())
            save();
    });
}

/// Nothing unless the arguments name predictions. Two `.npy` files are true, then predicted.
std::optional<PredictionRequest> predictionsOf(const QCommandLineParser& parser)
{
    const QStringList paths = parser.positionalArguments();
    const std::optional<PredictionDrop> drop = PredictionDrop::from(paths, /*hasModel=*/false);
    if (!drop || !drop->request.labels.isEmpty())
        return std::nullopt;
    // Arrays go by their order, and COCO's files by their content.
    PredictionRequest request = paths.front().endsWith(".npy")
        ? PredictionRequest{paths.front(), paths.value(1)}
        : drop->request;
    if (request.path.isEmpty())
        request = {paths.front()}; // reading it says what is missing
    request.labels = parser.value("labels");
    request.labelMap = parser.value("label-map");
    return request;
}

/// How the arguments ask the window to look.
struct Look {
    QString layout;
    std::optional<Theme> theme;
    QSize size;
};

/// Throws Error for a value that means nothing.
Look lookOf(const QCommandLineParser& parser)
{
    Look look{parser.value("layout"), themeNamed(parser.value("theme"))};
    if (parser.isSet("layout") && std::ranges::count(allLayouts(), look.layout, &Layout::id) == 0)
        fail("--layout must be explore, freeze, evaluate or diagnose, not ",
             inQuotes(look.layout.toStdString()));
    if (parser.isSet("theme") && !look.theme)
        fail("--theme must be light, dark or system, not ",
             inQuotes(parser.value("theme").toStdString()));
    if (parser.isSet("size")) {
        constexpr QSize largest(16'384, 16'384);
        const auto match = QRegularExpression(R"(^(\d+)[xX×](\d+)$)").match(parser.value("size"));
        look.size = {match.captured(1).toInt(), match.captured(2).toInt()};
        if (look.size.isEmpty() || look.size.boundedTo(largest) != look.size)
            fail("--size must be a width and a height from 1 to 16384, such as 1366x768, not ",
                 inQuotes(parser.value("size").toStdString()));
    }
    if (!parser.isSet("layout") && (parser.isSet("data") || parser.isSet("demo")))
        look.layout = "evaluate";
    return look;
}

int runDrawing(int argc, char** argv)
{
    try {
        if (argc != 3)
            fail("--draw-matrix takes one JOB.json");
        drawMatrix(argv[0], argv[2]);
        return 0;
    } catch (const std::exception& exception) {
        return complain(Problem::from(exception).message);
    }
}

int run(int argc, char** argv)
{
    if (argc > 1 && std::string_view(argv[1]) == "--draw-matrix")
        return runDrawing(argc, argv);
    // Without a display Qt aborts, even for --help.
    const bool hasDisplay = !qEnvironmentVariableIsEmpty("DISPLAY")
        || !qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY")
        || !qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM");
    if (!hasDisplay)
        qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    QApplication::setApplicationName("Moduscope");
    QApplication::setApplicationVersion(MODUSCOPE_VERSION);
    setDesktopIdentity();

    QCommandLineParser parser;
    parser.setApplicationDescription("Inspect, edit, evaluate and export PyTorch models.");
    parser.addPositionalArgument(
        "MODEL",
        "A .pt2, TorchScript, checkpoint or safetensors file, a folder of weights, or a project.",
        "[MODEL |");
    parser.addPositionalArgument("PREDICTIONS",
                                 "A CSV of true and predicted labels, TRUE.npy PREDICTED.npy, or "
                                 "COCO's results and annotations.",
                                 "PREDICTIONS]");
    parser.addOptions({
        {"key", "The network to take from a nested checkpoint.", "KEY"},
        {"as", "The architecture of a file of weights, as for moduscope-cli.", "SPEC"},
        {"arg", "An argument of its constructor; may be repeated.", "NAME=VALUE"},
        {"input-shape", "The shape of one of its inputs; may be repeated.", "SHAPE"},
        {"base", "An adapter's base, if it is not the one that it names.", "MODEL"},
        {"temporary",
         "Take MODEL, and data beside it, out of their folder, and delete them on closing."},
        {"data", "Class folders, a table, text, tensors or IDX files.", "PATH"},
        {"recipe", "Apply the steps of a recipe.", "FILE"},
        {"labels", "The class names of PREDICTIONS.", "FILE"},
        {"label-map", "Rename or merge the labels of PREDICTIONS.", "FILE"},
        {"demo", "Open the built-in model and data."},
        {"layout", "Start in this layout: explore, freeze, evaluate or diagnose.", "LAYOUT"},
        {"theme", "light, dark or system, instead of the one in the preferences.", "THEME"},
        {"size", "The size of the window, such as 1366x768.", "SIZE"},
        {"screenshot", "Load, evaluate if there is data, save the window and exit.", "FILE.png"},
    });
    parser.addHelpOption();
    parser.addVersionOption();
    if (!parser.parse(QApplication::arguments()))
        return complain(parser.errorText());
    if (parser.isSet("help")) {
        std::cout << parser.helpText().toStdString() << windowExamples;
        return 0;
    }
    parser.process(application); // for --version

    const std::optional<PredictionRequest> predictions = predictionsOf(parser);
    const QStringList models = predictions ? QStringList() : parser.positionalArguments();
    if (models.size() + (parser.isSet("demo") ? 1 : 0) + (predictions ? 1 : 0) > 1)
        return complain("give one MODEL, or PREDICTIONS, or --demo");
    if (!predictions && (parser.isSet("labels") || parser.isSet("label-map")))
        return complain(
            "--labels and --label-map need PREDICTIONS. For data, use File > Data settings");
    if (models.isEmpty() && !parser.isSet("demo")
        && (parser.isSet("data") || parser.isSet("recipe")))
        return complain("--data and --recipe need a MODEL or --demo");
    if (!hasDisplay && !parser.isSet("screenshot"))
        return complain("there is no display. Use --screenshot FILE.png, or moduscope-cli");

    Look look;
    try {
        look = lookOf(parser);
    } catch (const Error& error) {
        return complain(QString::fromUtf8(error.what()));
    }

    // A screenshot looks the same whatever the user has stored.
    const bool usesSettings = !parser.isSet("screenshot");
    setTheme(look.theme.value_or(usesSettings ? Preferences::stored().theme : Theme::System));
    auto& first = *new Session([usesSettings](Session& session) {
        if (usesSettings)
            session.window.useSettings();
    });
    Workspace& workspace = first.workspace;
    MainWindow& window = first.window;
    Workspace::Request request =
        parser.isSet("demo") ? workspace.demo() : Workspace::Request{models.value(0)};
    request.key = parser.value("key");
    request.recipe = parser.value("recipe");
    if (parser.isSet("data"))
        request.data = parser.value("data");
    request.architecture = {toPath(parser.value("as")), fromQt(parser.values("arg")),
                            fromQt(parser.values("input-shape")), toPath(parser.value("base"))};
    request.evaluate = parser.isSet("screenshot");
    if (parser.isSet("temporary") && !models.isEmpty())
        workspace.takeOver(request);
    if (parser.isSet("screenshot")) {
        window.resize(MainWindow::preferredSize);
        screenshotWhenIdle(window, workspace, parser.value("screenshot"));
    } else {
        workspace.recovery.search();
    }
    if (look.size.isValid()) {
        window.setWindowState(Qt::WindowNoState);
        window.resize(look.size);
    }
    if (!look.layout.isEmpty())
        window.workbench().switchTo(look.layout);
    window.show();
    if (predictions)
        workspace.evaluator.openPredictions(*predictions);
    else
        workspace.open(request);
    const int status = QApplication::exec();
    // While the application, which owns them, is still whole.
    qDeleteAll(application.findChildren<Session*>());
    return status;
}

} // namespace
} // namespace moduscope

int main(int argc, char** argv)
{
    std::signal(SIGXFSZ, SIG_IGN); // a file size limit then shows as a failed write
    return moduscope::run(argc, argv);
}
