#include "model/import/python.h"

#include "model/base/environments.h"
#include "model/base/json.h"
#include "model/base/process.h"

#include <dlfcn.h>

#include <array>
#include <climits>
#include <filesystem>
#include <fstream>
#include <mutex>

namespace moduscope {
namespace {

namespace fs = std::filesystem;

/// The names and texts of the Python files in resources/importer.
constexpr auto importerFiles = std::to_array<std::pair<std::string_view, std::string_view>>({
#include "importer_files.inc"
});

/// The Python environment that this process has its LibTorch from, if that is in one.
fs::path environmentOfLibTorch()
{
    std::array<char, PATH_MAX> libraries = {};
    if (void* library = dlopen("libc10.so", RTLD_LAZY | RTLD_NOLOAD)) {
        dlinfo(library, RTLD_DI_ORIGIN, libraries.data());
        dlclose(library);
    }
    // A wheel's are in lib/python3.N/site-packages/torch/lib, and conda's in lib.
    fs::path prefix = fs::path(libraries.data()).parent_path();
    if (const fs::path packages = prefix.parent_path(); packages.filename() == "site-packages")
        return packages.parent_path().parent_path().parent_path();
    return prefix;
}

std::mutex preferenceMutex;
std::string preferredPython;

} // namespace

void preferPython(const std::string& python)
{
    const std::lock_guard lock(preferenceMutex);
    preferredPython = python;
}

std::string defaultPython()
{
    if (const std::lock_guard lock(preferenceMutex); !preferredPython.empty())
        return preferredPython;
    if (const fs::path chosen = pathFromVariable("MODUSCOPE_PYTHON"); !chosen.empty())
        return chosen;
    std::vector<fs::path> environments = activeEnvironments();
    environments.push_back(environmentOfLibTorch());
    environments.push_back(ownEnvironment());
    for (const fs::path& environment : environments) {
        const fs::path python = environment / "bin/python3";
        std::error_code ignored;
        if (!torchFolderIn(environment).empty() && fs::exists(python, ignored))
            return python;
    }
    return "python3";
}

Strings ImporterScript::command(const std::string& python, const Strings& arguments) const
{
    for (const auto& [name, text] : importerFiles) {
        const fs::path path = file(name);
        fs::create_directories(path.parent_path());
        if (!(std::ofstream(path) << text << std::flush))
            fail("cannot write ", path.string());
    }
    Strings words = {python.empty() ? defaultPython() : python, m_folder.path()};
    std::ranges::copy(arguments, std::back_inserter(words));
    return words;
}

ImporterScript::Remarks ImporterScript::run(const std::string& python, const Strings& arguments,
                                            const Progress& progress) const
{
    const Strings command = this->command(python, arguments);
    Remarks remarks;
    std::string error;
    bool hasFinished = false;
    const auto onLine = [&](const std::string& line) {
        const auto event = OrderedJson::parse(line, nullptr, /*allow_exceptions=*/false);
        if (event.contains("stage")) {
            progress.announce(event.at("stage").get<std::string>());
            progress.advance(event.value("done", 0), event.value("total", 0) + 1);
        } else if (event.contains("error")) {
            error = event.at("error").get<std::string>();
        } else if (event.contains("notes")) {
            std::ranges::copy(event.value("notes", Strings()), std::back_inserter(remarks.notes));
            remarks.warnings = event.value("warnings", Strings());
            hasFinished = true;
        }
    };
    progress.announce("Starting Python");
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
