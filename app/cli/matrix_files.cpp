#include "app/cli/matrix_files.h"

#include "app/cli/result_file.h"
#include "model/base/process.h"
#include "model/eval/metrics/matrix_views.h"
#include "model/eval/report/result_files.h"

#include <list>
#include <set>

namespace moduscope::cli {
namespace {

namespace fs = std::filesystem;

Normalization normalizationOf(const Arguments& arguments)
{
    const std::map<std::string, Normalization> byName = {{"none", Normalization::None},
                                                         {"rows", Normalization::Rows},
                                                         {"columns", Normalization::Columns},
                                                         {"total", Normalization::Total}};
    return byName.at(arguments.normalization);
}

fs::path freePath(const Arguments& arguments, const std::string& format)
{
    return freeMatrixPath(arguments.matrix, arguments.prefix,
                          normalizationOf(arguments) != Normalization::None, format);
}

/// Drawing is left to the window's program, so that this one needs no Qt. Empty if there is none.
fs::path drawingProgram()
{
    std::error_code error;
    const fs::path sibling =
        fs::read_symlink("/proc/self/exe", error).replace_filename("moduscope");
    return MODUSCOPE_HAS_WINDOW && fs::exists(sibling, error) ? sibling : fs::path();
}

void draw(const Evaluation& evaluation, const Arguments& arguments, const OrderedJson& pictures,
          const Progress& progress)
{
    const ConfusionMatrix& matrix = evaluation.matrix;
    std::vector<int64_t> cells;
    for (const auto& [row, column, count] : matrix.cells)
        cells.insert(cells.end(), {int64_t(row), int64_t(column), count});
    // Never committed: it only has to last until the pictures are drawn.
    AtomicFile job(freePath(arguments, "json"));
    job.write([&](std::ostream& stream) {
        stream << jsonText(OrderedJson{{"labels", matrix.labels},
                                       {"names", matrix.names},
                                       {"cells", cells},
                                       {"normalization", arguments.normalization},
                                       {"unit", evaluation.task->unit()},
                                       {"outputs", pictures}});
    });
    const ProcessEnd end = runProcess({drawingProgram(), "--draw-matrix", job.temporaryPath()},
                                      [](const std::string&) {}, {progress.stop});
    if (const std::string_view said = trimmed(end.errorOutput); !end.failure.empty())
        fail("the matrix cannot be drawn (", end.failure, "): ", said.substr(said.rfind('\n') + 1));
}

} // namespace

void checkMatrixFolder(const Arguments& arguments)
{
    if (!arguments.matrix.empty())
        const ResultFile trial(freePath(arguments, "csv"), arguments);
}

void saveMatrix(const Evaluation& evaluation, const Arguments& arguments, const Progress& progress,
                Output& output)
{
    if (arguments.matrix.empty())
        return;
    std::set<std::string> formats(arguments.matrixFormats.begin(), arguments.matrixFormats.end());
    if (formats != std::set<std::string>{"csv"} && drawingProgram().empty()) {
        output.warnings.push_back(
            concat(MODUSCOPE_HAS_WINDOW
                       ? "The program moduscope, which draws with Qt, is not beside this one"
                       : "This build has no Qt",
                   ", so the matrix is saved as CSV instead of a picture."));
        formats = {"csv"};
    }
    Strings paths;
    for (const std::string& format : formats)
        paths.push_back(freePath(arguments, format));
    inContext(arguments.matrix.string(), [&] {
        std::list<AtomicFile> files;
        OrderedJson pictures = OrderedJson::array();
        for (const std::string& format : formats) {
            AtomicFile& file = files.emplace_back(paths[files.size()]);
            if (format == "csv")
                file.write([&](std::ostream& stream) {
                    writeMatrixCsv(evaluation.matrix, normalizationOf(arguments), stream);
                });
            else
                pictures.push_back({{"format", format}, {"path", file.temporaryPath().string()}});
        }
        if (!pictures.empty())
            draw(evaluation, arguments, pictures, progress);
        std::ranges::for_each(files, &AtomicFile::commit);
    });
    output.json["matrix_files"] = paths;
    output.text += concat("Wrote ", join(paths), ".\n");
}

} // namespace moduscope::cli
