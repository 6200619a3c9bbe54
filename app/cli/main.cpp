#include "app/cli/commands.h"
#include "model/core/cuda_library.h"
#include "model/eval/report/evaluation_json.h"

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <iostream>

namespace moduscope::cli {
namespace {

constexpr int badInput = 2;

/// Ctrl+C or `kill` stops the job in order, which removes temporary files and ends an import's
/// Python. A second one ends the process.
std::stop_token stopOnInterrupt()
{
    // With no stop callback registered, request_stop() only sets an atomic.
    static std::stop_source source;
    struct sigaction action = {};
    action.sa_handler = [](int) { source.request_stop(); };
    action.sa_flags = SA_RESETHAND | SA_RESTART;
    for (const int signal : {SIGINT, SIGTERM})
        sigaction(signal, &action, nullptr);
    return source.get_token();
}

/// Names come from files, and must not be able to send commands to a terminal.
std::string printable(std::string text)
{
    std::ranges::replace_if(
        text, [](unsigned char letter) { return letter < ' ' && letter != '\n' && letter != '\t'; },
        '?');
    return text;
}

void clearProgress()
{
    if (isatty(STDERR_FILENO) != 0)
        std::cerr << "\r\x1B[K";
}

void showProgress(int64_t done, int64_t total)
{
    clearProgress();
    if (isatty(STDERR_FILENO) != 0)
        std::cerr << groupedDigits(done) << " of " << counted(total, "sample");
}

void showStage(const std::string& stage)
{
    clearProgress();
    if (isatty(STDERR_FILENO) != 0)
        std::cerr << printable(stage) << "…";
}

void print(Output& output, bool asJson)
{
    if (asJson) {
        output.json["notes"] = output.notes;
        output.json["warnings"] = output.warnings;
        writeJson(output.json, std::cout);
        std::cout << '\n';
    } else {
        for (const std::string& note : output.notes)
            std::cerr << printable(note) << '\n';
        for (const std::string& warning : output.warnings)
            std::cerr << "warning: " << printable(warning) << '\n';
        std::cout << printable(output.text);
    }
    // A reader that has seen enough, such as `head`, is no error.
    if (!std::cout.flush() && errno != EPIPE)
        fail("cannot write to standard output: ", causeOf(errno));
}

int run(const Arguments& arguments)
{
    const Progress progress{stopOnInterrupt(), showProgress, showStage};
    if (!arguments.takesDevice() || arguments.device == "cpu")
        forgoCuda();
    Output output;
    switch (arguments.command) {
    case Arguments::Command::Inspect:
        runInspect(arguments, {progress.stop}, output);
        break;
    case Arguments::Command::Import:
        runImport(arguments, progress, output);
        break;
    case Arguments::Command::Check:
        runCheck(arguments, progress, output);
        break;
    case Arguments::Command::Export:
        runExport(arguments, progress, output);
        break;
    case Arguments::Command::Capture:
        runCapture(arguments, progress, output);
        break;
    case Arguments::Command::Layers:
        runLayers(arguments, progress, output);
        break;
    case Arguments::Command::Compare:
        runCompare(arguments, progress, output);
        break;
    case Arguments::Command::Shrink:
        runShrink(arguments, progress, output);
        break;
    case Arguments::Command::Sweep:
        runSweep(arguments, progress, output);
        break;
    case Arguments::Command::Probe:
        runProbe(arguments, progress, output);
        break;
    case Arguments::Command::Trial:
        runTrial(arguments, progress, output);
        break;
    case Arguments::Command::Prompt:
        runPrompt(arguments, progress, output);
        break;
    case Arguments::Command::Memory:
        runMemory(arguments, progress, output);
        break;
    case Arguments::Command::Mistakes:
        runMistakes(arguments, progress, output);
        break;
    case Arguments::Command::Embed:
        runEmbed(arguments, progress, output);
        break;
    case Arguments::Command::Report:
        runReport(arguments, progress, output);
        break;
    case Arguments::Command::Eval:
        runEval(arguments, progress, output);
        break;
    }
    clearProgress();
    if (!output.isSilent)
        print(output, arguments.json);
    return output.status;
}

} // namespace
} // namespace moduscope::cli

int main(int argc, char** argv)
{
    using namespace moduscope;
    // A closed pipe or a file size limit then shows as a failed write.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    // Unregistering LibTorch's operators takes a fifth of a short command. Static objects that are
    // made from here on, such as the Python helper, are still destroyed.
    on_exit(
        [](int status, void*) {
            std::cout.flush();
            std::_Exit(status);
        },
        nullptr);
    try {
        const auto arguments = cli::parseArguments(argc, argv);
        return arguments ? cli::run(*arguments) : 0;
    } catch (const Cancelled&) {
        cli::clearProgress();
        std::cerr << "moduscope-cli: interrupted\n";
        return cli::interruptedStatus;
    } catch (const std::exception& exception) {
        cli::clearProgress();
        std::cerr << "moduscope-cli: " << cli::printable(toError(exception).what()) << '\n';
        return cli::badInput;
    }
}
