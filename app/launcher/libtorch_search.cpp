#include "app/launcher/libtorch_search.h"

#include "model/base/environments.h"
#include "model/base/process.h"

#include <algorithm>
#include <fstream>

namespace moduscope::launcher {
namespace {

namespace fs = std::filesystem;

constexpr const char* recordName = "libtorch-path";

/// "2.14.1". The headers tell it without loading half a gigabyte. Empty if they are not there.
std::string versionIn(const fs::path& folder)
{
    std::ifstream header(folder / "include/torch/headeronly/version.h");
    Strings numbers;
    for (std::string line; std::getline(header, line);) {
        for (const char* part : {"MAJOR", "MINOR", "PATCH"}) {
            const std::string start = concat("#define TORCH_VERSION_", part, ' ');
            if (line.starts_with(start))
                numbers.emplace_back(trimmed(std::string_view(line).substr(start.size())));
        }
    }
    return join(numbers, ".");
}

/// Empty if there is none. It does not import torch, which takes seconds.
fs::path torchOfPython()
{
    // The current folder is left out: a download with a "torch" in it must not get to run code.
    constexpr const char* script = "import sys\n"
                                   "sys.path = [folder for folder in sys.path if folder]\n"
                                   "from importlib.util import find_spec\n"
                                   "print(find_spec('torch').submodule_search_locations[0])";
    fs::path folder;
    try {
        runProcess({"python3", "-c", script}, [&](const std::string& line) { folder = line; }, {});
    } catch (const Error&) {
        return {};
    }
    return folder;
}

std::string forShell(const std::string& word)
{
    std::string quoted = "'";
    for (const char letter : word)
        quoted += letter == '\'' ? std::string(R"('\'')") : std::string(1, letter);
    const bool isPlain = word.find_first_of(" \t\n'\"\\$`&|;<>()*?[]{}!#") == std::string::npos;
    return isPlain ? word : quoted + '\'';
}

std::string howToGet(const std::string& version, const fs::path& settings)
{
    const std::string environment =
        ownEnvironment().empty() ? "~/.cache/moduscope/venv" : forShell(ownEnvironment());
    return concat("It is part of PyTorch. To get it, run:\n", "    python3 -m venv ", environment,
                  "\n    ", environment, "/bin/pip install torch==", version,
                  "\nIf you have it in a Python environment or as an unpacked LibTorch, set "
                  "TORCH_ROOT to that folder",
                  settings.empty()
                      ? ""
                      : concat(", or write its path into ", (settings / recordName).string()),
                  '.');
}

} // namespace

LibTorchSearch::LibTorchSearch(std::string version, Loader load)
    : m_version(std::move(version))
    , m_load(std::move(load))
{
}

void LibTorchSearch::run(const fs::path& ownFolder)
{
    if (const fs::path chosen = pathFromVariable("TORCH_ROOT"); !chosen.empty()) {
        if (tryRoot(chosen))
            return;
        fail("LibTorch ", m_version, " is needed, and TORCH_ROOT does not lead to it: ",
             m_findings.empty() ? chosen.string() + " has no LibTorch" : join(m_findings, "; "),
             ". Correct TORCH_ROOT, or unset it to search the usual places.");
    }
    const auto hasIt = [this](const fs::path& root) { return tryRoot(root); };
    const fs::path settings = userFolder("XDG_CONFIG_HOME", ".config");
    // Python comes last because asking it is slow.
    if ((!settings.empty() && tryRecord(settings / recordName))
        || std::ranges::any_of(activeEnvironments(), hasIt) || tryRoot(ownEnvironment())
        || tryRecord(ownFolder / recordName) || tryRoot(torchOfPython()))
        return;
    fail("LibTorch ", m_version, " is needed and was not found",
         m_findings.empty() ? "" : concat(" (", join(m_findings, "; "), ')'), ".\n",
         howToGet(m_version, settings));
}

bool LibTorchSearch::tryRoot(const fs::path& root)
{
    if (root.empty())
        return false;
    const fs::path wheel = torchFolderIn(root);
    return tryFolder(root) || (!wheel.empty() && tryFolder(wheel));
}

bool LibTorchSearch::tryFolder(const fs::path& folder)
{
    if (std::error_code ignored; !fs::exists(folder / "lib/libtorch_cpu.so", ignored))
        return false;
    try {
        if (const std::string version = versionIn(folder); version != m_version)
            fail("has ", version.empty() ? "an old or unknown version" : version);
        m_load(fs::absolute(folder / "lib"));
        return true;
    } catch (const Error& error) {
        noteFinding(concat(folder.string(), ' ', error.what()));
        return false;
    }
}

bool LibTorchSearch::tryRecord(const fs::path& file)
{
    std::ifstream record(file);
    std::string line;
    if (!std::getline(record, line))
        return false;
    const fs::path root = trimmed(line);
    const size_t findings = m_findings.size();
    if (root.is_absolute() && tryRoot(root))
        return true;
    if (m_findings.size() == findings)
        noteFinding(concat(file.string(), " names ", inQuotes(root.string()),
                           root.is_absolute() ? ", which lacks it" : ", which is not a full path"));
    return false;
}

void LibTorchSearch::noteFinding(const std::string& finding)
{
    // Several ways may lead to one place.
    if (std::ranges::find(m_findings, finding) == m_findings.end())
        m_findings.push_back(finding);
}

} // namespace moduscope::launcher
