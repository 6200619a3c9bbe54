#include "model/import/python.h"

#include "model/base/checksum.h"
#include "model/base/environments.h"
#include "model/base/json.h"
#include "model/base/process.h"

#include <dlfcn.h>

#include <array>
#include <climits>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <mutex>
#include <regex>
#include <thread>
#include <unistd.h>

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

std::string hexadecimal(const std::string& bytes)
{
    std::ostringstream text;
    for (const unsigned char byte : bytes)
        text << std::hex << std::setfill('0') << std::setw(2) << int(byte);
    return text.str();
}

class Helper {
public:
    explicit Helper(const std::string& python)
        : m_python(python)
        , m_process(m_script.command(python, {}), log())
    {
    }

    bool suits(const std::string& python) const
    {
        return python == m_python && variables() == m_variables && isIdle();
    }
    bool isIdle() const { return !m_isBusy && !m_process.ending(); }

    PythonRemarks run(const PythonJob& job, const Progress& progress)
    {
        OrderedJson request = {{"imports", job.imports}, {"forks", !job.isResident}};
        request["words"].push_back(hexadecimal(fs::current_path()));
        for (const std::string& word : job.words)
            request["words"].push_back(hexadecimal(word));

        OrderedJson said = OrderedJson::object();
        m_isBusy = true;
        try {
            m_process.send(jsonText(request) + '\n');
            while (!said.contains("ended"))
                hear(m_process.receiveLine(progress), said, progress);
            m_isBusy = false;
        } catch (const Error&) {
            // Its socket closes just before it ends.
            for (int waits = 0; waits < 100 && !m_process.ending(); ++waits)
                std::this_thread::sleep_for(std::chrono::milliseconds(5));
            said["ended"] = m_process.ending().value_or("");
        }
        if (!said.contains("notes"))
            throw failureOf(said);
        return {said.at("notes"), said.value("warnings", Strings()),
                jsonText(said.value("result", OrderedJson()))};
    }

private:
    static Strings variables()
    {
        Strings all;
        for (char** variable = environ; *variable != nullptr; ++variable)
            all.emplace_back(*variable);
        return all;
    }

    static void hear(const std::string& line, OrderedJson& said, const Progress& progress)
    {
        const auto event = OrderedJson::parse(line, nullptr, /*allow_exceptions=*/false);
        if (event.contains("stage")) {
            progress.announce(event.at("stage").get<std::string>());
            if (event.contains("total"))
                progress.advance(event.value("done", 0), event.value("total", 0) + 1);
        } else if (event.is_object()) {
            said.update(event);
        }
    }

    fs::path log() const { return m_logs.path() / "stderr"; }

    Error failureOf(const OrderedJson& said) const
    {
        constexpr size_t mostKept = 20'000;
        std::string output = concat(std::ifstream(log()).rdbuf());
        output.erase(0, output.size() - std::min(output.size(), mostKept));
        if (said.contains("error")) {
            std::vector<Answer> answers;
            for (const auto& answer : said.at("answers").items())
                answers.push_back({Answer::Setting::Arguments, answer.key(), answer.value()});
            return Error(said.at("error"), output, answers);
        }
        const std::string how = said.at("ended");
        const std::string_view text = trimmed(output);
        return Error(concat(m_python, " ended without a result",
                            how.empty() ? "" : " (" + how + ')', text.empty() ? "" : ": ",
                            text.substr(text.rfind('\n') + 1)),
                     output);
    }

    std::string m_python;
    Strings m_variables = variables();
    ImporterScript m_script;
    TemporaryFolder m_logs;
    Coprocess m_process;
    bool m_isBusy = false;
};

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

ImporterScript::ImporterScript()
{
    for (const auto& [name, text] : importerFiles)
        m_folder.write(name, text);
}

Strings ImporterScript::command(const std::string& python, const Strings& arguments) const
{
    Strings words = {python.empty() ? defaultPython() : python, m_folder.path()};
    std::ranges::copy(arguments, std::back_inserter(words));
    return words;
}

const std::string& ImporterScript::digest()
{
    static const std::string digest = [] {
        Checksum sum;
        for (const auto& [name, text] : importerFiles)
            sum.add(text);
        return sum.text();
    }();
    return digest;
}

void requireSpec(const std::string& spec)
{
    if (!std::regex_match(spec, std::regex(R"((timm|torchvision|hf):.+|[^-].*\.py:.+)")))
        fail(inQuotes(spec),
             " names no model; write torchvision:NAME, timm:NAME, hf:REPO_OR_FOLDER or "
             "file.py:Class");
}

Strings packagesFor(const std::string& spec)
{
    Strings packages = {"torch", "torch._dynamo", "torch.export._trace"};
    if (spec.starts_with("hf:"))
        packages.emplace_back("transformers.modeling_utils");
    else if (spec.starts_with("timm:") || spec.starts_with("torchvision:"))
        packages.push_back(spec.substr(0, spec.find(':')));
    return packages;
}

PythonRemarks runInPython(const PythonJob& job, const Progress& progress)
{
    static std::array<std::pair<std::timed_mutex, std::optional<Helper>>, 2> helpers;
    auto& mutex = helpers.at(job.isResident ? 1 : 0).first;
    auto& helper = helpers.at(job.isResident ? 1 : 0).second;
    std::unique_lock lock(mutex, std::defer_lock);
    while (!lock.try_lock_for(std::chrono::milliseconds(50)))
        progress.throwIfCancelled();

    const std::string python = job.python.empty() ? defaultPython() : job.python;
    if (!helper || !helper->suits(python)) {
        progress.announce("Starting Python");
        inContext("cannot run the Python interpreter " + python, [&] { helper.emplace(python); });
    }
    try {
        return helper->run(job, job.isBrief ? Progress() : progress);
    } catch (const std::exception&) {
        if (!helper->isIdle())
            helper.reset(); // which ends all that it has started
        throw;
    }
}

} // namespace moduscope
