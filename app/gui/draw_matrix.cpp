#include "app/gui/draw_matrix.h"

#include "model/base/error.h"
#include "model/document/convert.h"
#include "model/eval/tasks/task.h"
#include "widgets/plots/matrix_figure.h"

#include <QFile>
#include <QGuiApplication>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <system_error>

namespace moduscope {
namespace {

QJsonObject readJob(const char* path)
{
    QFile file(QFile::decodeName(path));
    if (!file.open(QIODevice::ReadOnly))
        fail(lowercase(file.errorString().toStdString()));
    const QJsonDocument document = QJsonDocument::fromJson(file.readAll());
    if (!document.isObject())
        fail("it is not a JSON object");
    return document.object();
}

std::vector<int64_t> wholeNumbers(const QJsonObject& job, const char* key)
{
    std::vector<int64_t> numbers;
    for (const QJsonValueConstRef value : job[key].toArray()) {
        numbers.push_back(value.toInteger());
        if (!value.isDouble() || double(numbers.back()) != value.toDouble())
            fail(inQuotes(key), " must hold whole numbers");
    }
    return numbers;
}

/// The place of a value among those that the key may have. The first is the default.
qsizetype choiceOf(const QJsonObject& object, const char* key, const QStringList& choices)
{
    const qsizetype index = object.contains(key) ? choices.indexOf(object[key].toString()) : 0;
    if (index < 0)
        fail(inQuotes(key), " must be one of ", choices.join(", ").toStdString());
    return index;
}

MatrixDisplay displayOf(const QJsonObject& job)
{
    ConfusionMatrix matrix{.labels = wholeNumbers(job, "labels")};
    for (const QJsonValueConstRef name : job["names"].toArray())
        matrix.names.push_back(name.toString().toStdString());
    const std::vector<int64_t> numbers = wholeNumbers(job, "cells");
    std::vector<Confusion> cells;
    for (size_t at = 0; at + 3 <= numbers.size(); at += 3)
        cells.push_back({size_t(numbers[at]), size_t(numbers[at + 1]), numbers[at + 2]});
    const auto fits = [&](const Confusion& cell) {
        return std::max(cell.row, cell.column) < matrix.size() && cell.count >= 0;
    };
    if (matrix.labels.empty() || numbers.size() % 3 != 0 || !std::ranges::all_of(cells, fits))
        fail("'cells' must have a row, a column and a count for each cell, within 'labels'");
    matrix.setCells(std::move(cells));
    if (!matrix.names.empty() && matrix.names.size() != matrix.size())
        fail("'names' must be empty, or have a name for each of 'labels'");

    QStringList units;
    for (const Task* task : allTasks())
        units << toQt(task->unit());
    const MatrixStyle style{.normalization = Normalization(choiceOf(
                                job, "normalization", {"none", "rows", "columns", "total"})),
                            .boostsFaint = matrix.size() >= manyClasses};
    return {std::make_shared<IndexedMatrix>(std::move(matrix),
                                            units[choiceOf(job, "unit", units)].toStdString()),
            style};
}

void draw(const MatrixDisplay& display, MatrixFormat format, const std::filesystem::path& path)
{
    std::ofstream stream(path, std::ios::binary);
    if (stream)
        writeMatrix(display, format, stream);
    stream.close();
    if (!stream)
        fail("cannot write there: ", causeOf(errno));
}

} // namespace

void drawMatrix(char* program, const char* jobPath)
{
    // Whatever the desktop's settings name could need a display, or be missing.
    qputenv("QT_QPA_PLATFORM", "offscreen");
    for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORMTHEME", "QT_IM_MODULE",
                             "QT_QPA_GENERIC_PLUGINS", "QT_QPA_PLATFORM_PLUGIN_PATH"})
        qunsetenv(name);
    // The caller shows stderr as the cause of a failure, so Qt's remarks must stay out of it.
    qInstallMessageHandler([](QtMsgType type, const QMessageLogContext&, const QString& message) {
        if (type == QtFatalMsg) {
            std::cerr << "moduscope: " << message.simplified().toStdString() << '\n';
            std::_Exit(2);
        }
    });
    int argumentCount = 1;
    const QGuiApplication application(argumentCount, &program);

    std::vector<std::pair<MatrixFormat, std::filesystem::path>> outputs;
    const MatrixDisplay display = inContext(jobPath, [&] {
        const QJsonObject job = readJob(jobPath);
        for (const QJsonValueConstRef value : job["outputs"].toArray()) {
            const QJsonObject output = value.toObject();
            outputs.emplace_back(MatrixFormat(choiceOf(output, "format", {"png", "pdf"})),
                                 toPath(output["path"].toString()));
        }
        if (outputs.empty())
            fail("it has no 'outputs'");
        return displayOf(job);
    });
    for (const auto& output : outputs)
        inContext(output.second.string(), [&] { draw(display, output.first, output.second); });
}

} // namespace moduscope
