#include "model/import/python.h"

#include "model/import/process.h"
#include "model/io/json.h"

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace moduscope {
namespace {

namespace fs = std::filesystem;

/// The names and texts of the Python files in resources/importer.
constexpr auto importerFiles = std::to_array<std::pair<std::string_view, std::string_view>>({
#include "importer_files.inc"
});

/// The interpreter that CMake was given, if any.
constexpr const char* builtWithPython =
#include "default_python.inc"
    ;

bool hasTorch(const fs::path& environment)
{
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(environment / "lib", ignored)) {
        if (fs::exists(entry.path() / "site-packages/torch", ignored))
            return true;
    }
    return false;
}

void announce(const Progress& progress, const std::string& stage)
{
    if (progress.onStage)
        progress.onStage(stage);
}

} // namespace

std::string defaultPython()
{
    if (const char* chosen = std::getenv("MODUSCOPE_PYTHON"); chosen != nullptr && *chosen != '\0')
        return chosen;
    for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
        if (const char* environment = std::getenv(variable);
            environment != nullptr && hasTorch(environment))
            return concat(environment, "/bin/python3");
    }
    std::error_code ignored;
    return fs::exists(builtWithPython, ignored) ? builtWithPython : "python3";
}

void ImporterScript::unpack() const
{
    for (const auto& [name, text] : importerFiles) {
        const fs::path path = file(name);
        fs::create_directories(path.parent_path());
        if (!(std::ofstream(path) << text << std::flush))
            fail("cannot write ", path.string());
    }
}

ImporterScript::Remarks ImporterScript::run(const std::string& python, const Strings& arguments,
                                            const Progress& progress) const
{
    unpack();
    Strings command = {python.empty() ? defaultPython() : python, m_folder.path()};
    std::ranges::copy(arguments, std::back_inserter(command));
    Remarks remarks;
    std::string error;
    bool hasFinished = false;
    const auto onLine = [&](const std::string& line) {
        const auto event = OrderedJson::parse(line, nullptr, /*allow_exceptions=*/false);
        if (event.contains("stage")) {
            announce(progress, event.at("stage").get<std::string>());
            progress.advance(event.value("done", 0), event.value("total", 0) + 1);
        } else if (event.contains("error")) {
            error = event.at("error").get<std::string>();
        } else if (event.contains("notes")) {
            std::ranges::copy(event.value("notes", Strings()), std::back_inserter(remarks.notes));
            remarks.warnings = event.value("warnings", Strings());
            hasFinished = true;
        }
    };
    announce(progress, "Starting Python");
    const ProcessEnd end = inContext(concat("cannot run the Python interpreter ", command.front()),
                                     [&] { return runProcess(command, onLine, progress); });
    if (hasFinished)
        return remarks;
    if (error.empty()) {
        const std::string_view output = trimmed(end.errorOutput);
        error = concat(command.front(), " ended without a result",
                       end.failure.empty() ? "" : " (" + end.failure + ')',
                       output.empty() ? "" : ": ", output.substr(output.rfind('\n') + 1));
    }
    throw Error(error, end.errorOutput);
}

} // namespace moduscope
