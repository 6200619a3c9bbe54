#include "model/import/importer.h"

#include "model/base/atomic_file.h"
#include "model/core/torch_types.h"
#include "model/formats/annotations.h"
#include "model/formats/export.h"
#include "model/formats/open.h"
#include "model/import/library_processor.h"
#include "model/runtime/inputs.h"
#include "model/runtime/runner.h"

#include <fstream>
#include <iomanip>

namespace moduscope {
namespace {

namespace fs = std::filesystem;

/// Python gets a plain state dict, so it never unpickles the user's checkpoint. Returns what that
/// says about the use of its weights.
std::string convertWeights(const ImportRequest& request, const fs::path& target,
                           const Progress& progress, ImportResult& result)
{
    progress.announce("Reading the weights");
    const Network weights = openModelAt(request.weights, request.key, {progress.stop, {}});
    exportModel(weights, target, {}, {progress.stop, {}});
    if (!weights.origin().key.empty())
        result.notes.push_back(
            concat("The weights are those under ", inQuotes(weights.origin().key), '.'));
    return usageAnnotations(weights.origin());
}

/// Python has checked the file in Python. This checks it in the interpreter that will run it here.
void checkOutputs(const Network& network, const fs::path& reference, const Progress& progress,
                  ImportResult& result)
{
    constexpr double tolerance = 1e-4;
    constexpr double reducedTolerance = 2e-2;
    const Network original = openModelAt(reference, ".");
    const NamedTensors outputs =
        Runner(network, {}).run(exampleInput(network).value().tensors, {progress.stop, {}}).outputs;
    if (outputs.size() != original.outline().tensorNames().size())
        fail("it has another number of outputs");
    for (size_t i = 0; i < outputs.size(); ++i) {
        const at::Tensor& expected = original.tensor(std::to_string(i)).value.torch();
        const double error = relativeError(outputs[i].value.torch(), expected);
        if (error
            > (at::isReducedFloatingType(expected.scalar_type()) ? reducedTolerance : tolerance))
            fail("its outputs differ from the original's, with a relative error of ", error);
        result.relativeError = std::max(result.relativeError.value_or(0), error);
    }
}

} // namespace

std::string ImportResult::summary() const
{
    if (!relativeError)
        return "It has the original's outputs in Python, but does not run here.";
    return concat("It gives the original's outputs",
                  *relativeError == 0
                      ? " exactly"
                      : concat(" to a relative error of ", std::setprecision(1), *relativeError),
                  '.');
}

ImportResult importModel(const ImportRequest& request, const Progress& progress)
{
    requireSpec(request.spec);
    if (request.weights.empty() && !(request.key.empty() && request.skip.empty()))
        fail("a key and what to skip apply to a file of weights, but none was given");
    const auto file = inContext(request.output.string(), [&] {
        if (lowercase(request.output.extension().string()) != ".pt2")
            fail("an imported model is a torch.export file, so the name must end in .pt2");
        if (std::error_code ignored; fs::equivalent(request.output, request.weights, ignored))
            fail("it holds the weights, and would be overwritten");
        return std::make_unique<AtomicFile>(request.output);
    });

    ImportResult result;
    const TemporaryFolder scratch;
    Strings command = {request.spec, "--output=" + file->temporaryPath().string(),
                       "--reference=" + scratch.file("reference.pth"),
                       "--proof=" + scratch.file("proof.pth")};
    for (const std::string& shape : request.inputShapes)
        command.push_back("--input-shape=" + shape);
    for (const std::string& argument : request.arguments)
        command.push_back("--arg=" + argument);
    for (const std::string& pattern : request.skip)
        command.push_back("--skip=" + pattern);
    if (!request.weights.empty()) {
        const std::string usage =
            convertWeights(request, scratch.file("weights.pth"), progress, result);
        command.insert(command.end(),
                       {"--weights=" + scratch.file("weights.pth"),
                        "--usage=" + scratch.write("usage.json", usage),
                        "--weights-name=" + request.weights.filename().string()});
    }

    inContext(
        concat(request.spec, request.weights.empty() ? "" : " with " + request.weights.string()),
        [&] {
            const auto convert = [&] {
                return runInPython({command, packagesFor(request.spec), request.python}, progress);
            };
            PythonRemarks remarks = convert();
            progress.announce("Checking it in Moduscope");
            const auto reopen = [&] {
                return openModel(file->temporaryPath(), {progress.stop, {}});
            };
            inContext("nothing was written, as the new file failed its check", [&] {
                Network network = reopen();
                if (!preprocessingAgrees(network, scratch.file("proof.pth"))) {
                    command.emplace_back("--library-processor");
                    remarks = convert();
                    network = reopen();
                    if (!preprocessingAgrees(network, scratch.file("proof.pth")))
                        fail("its preprocessing differs from the library's");
                }
                std::ranges::copy(remarks.notes, std::back_inserter(result.notes));
                result.warnings = remarks.warnings;
                std::ranges::copy(network.origin().warnings, std::back_inserter(result.warnings));
                result.parameters = network.countParameters();
                if (network.isRunnable())
                    checkOutputs(network, scratch.file("reference.pth"), progress, result);
            });
        });
    progress.throwIfCancelled();
    inContext(request.output.string(), [&] { file->commit(); });
    return result;
}

} // namespace moduscope
