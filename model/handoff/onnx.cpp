#include "model/handoff/onnx.h"

#include "model/base/atomic_file.h"
#include "model/base/files.h"
#include "model/base/json.h"
#include "model/core/torch_types.h"
#include "model/formats/open.h"
#include "model/formats/weights/state_dict.h"
#include "model/graph/program.h"
#include "model/import/python.h"
#include "model/runtime/inputs.h"
#include "model/runtime/passes/registry.h"
#include "model/runtime/runner.h"
#include "model/transforms/step_check.h"

#include <fstream>
#include <iomanip>
#include <list>

namespace moduscope {
namespace {

/// The file's example has the sizes that its graph is known to take, and a user's sample need not.
NamedTensors inputsToCheck(const Network& network, NamedTensors sample, const Progress& progress)
{
    if (const StepCheck check(network, progress); check.ran())
        sample = check.inputs();
    if (sample.empty())
        fail("there is no input on which the file is known to run, and the exporter needs one");
    Strings warnings;
    const std::vector<Tensor> bound = bindInputs(network, sample, warnings);
    NamedTensors inputs;
    for (size_t index = 0; index < bound.size(); ++index) {
        if (bound[index].defined())
            inputs.push_back({network.program().listing().inputs[index].name, bound[index]});
    }
    return inputs;
}

/// Returns the largest relative error.
double requireSameOutputs(const Network& network, const NamedTensors& expected,
                          const Network& results)
{
    if (results.outline().tensorNames().size() != expected.size())
        fail("nothing was written, as the new file has another number of outputs");
    double largest = 0;
    for (size_t index = 0; index < expected.size(); ++index)
        largest = std::max(largest,
                           relativeError(results.tensor(concat(index)).value.torch(),
                                         expected[index].value.torch()));
    // Another runtime's kernels round otherwise than those of an optimised graph.
    constexpr double leastTolerance = 1e-3;
    if (largest > std::max(leastTolerance, ir::toleranceOf(network, {})))
        fail("nothing was written, as ONNX Runtime's outputs differ from the model's, by ",
             std::setprecision(2), largest);
    return largest;
}

} // namespace

bool isOnnxName(const std::filesystem::path& path)
{
    return lowercase(path.extension().string()) == ".onnx";
}

std::string exportOnnx(const Network& network, const std::filesystem::path& target,
                       NamedTensors sample, const Progress& progress)
{
    return inContext(target.string(), [&] {
        network.requireRunnable();
        requireNoSource(network.origin(), target);
        if (network.program().listing().recordedInTraining)
            fail("the model was saved in train mode, which ONNX would keep. Add a mode step first");
        std::list<AtomicFile> files;
        files.emplace_back(target);
        const NamedTensors inputs = inputsToCheck(network, std::move(sample), progress);
        const NamedTensors expected = seededOutputs(network, inputs, progress);
        Strings names;
        for (const NamedTensor& output : expected)
            names.push_back(!output.name.empty()       ? output.name
                                : expected.size() == 1 ? "output"
                                                       : concat("output_", names.size()));

        const TemporaryFolder folder;
        const bool isScript =
            network.origin().format == Format::TorchScript && !network.origin().binding;
        const std::string source = folder.file(isScript ? "model.pt" : "model.pt2");
        exportModel(network, source, inputs, {progress.stop});
        AtomicFile given(folder.file("inputs.pth"));
        given.write([&](std::ostream& stream) {
            weights::writeCheckpoint(inputs, {}, {}, stream, progress);
        });
        given.commit();
        const std::filesystem::path made = folder.path() / "made" / target.filename();
        create_directory(made.parent_path());
        const OrderedJson request = {{"source", source},
                                     {"target", made.string()},
                                     {"inputs", folder.file("inputs.pth")},
                                     {"results", folder.file("results.pth")},
                                     {"outputs", names},
                                     {"guessed", !exampleInput(network)}};
        runInPython({.words = {"--onnx", folder.write("request.json", jsonText(request))},
                     .imports = {"torch", "torchvision", "onnxscript"}},
                    progress);
        const double error =
            requireSameOutputs(network, expected, openModel(folder.file("results.pth")));

        // Above 2 GB the weights are in files of their own.
        for (const auto& entry : std::filesystem::directory_iterator(made.parent_path())) {
            AtomicFile& file = entry.path() == made
                ? files.back()
                : files.emplace_front(target.parent_path() / entry.path().filename());
            file.write(
                [&](std::ostream& stream) { stream << openForReading(entry.path()).rdbuf(); });
        }
        progress.throwIfCancelled();
        std::ranges::for_each(files, &AtomicFile::commit);
        return concat("ONNX Runtime gives the model's outputs, to a relative error of ",
                      std::setprecision(2), error, '.',
                      files.size() > 1 ? " Its weights lie beside it." : "");
    });
}

} // namespace moduscope
