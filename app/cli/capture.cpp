#include "app/cli/commands.h"
#include "app/cli/result_file.h"
#include "model/capture/explain.h"
#include "model/capture/pooling.h"
#include "model/capture/spool.h"
#include "model/formats/arrays/safetensors.h"

#include <algorithm>

namespace moduscope::cli {
namespace {

/// The model's first output as `output`, then every call of every tap.
NamedTensors tensorsToSave(const Capture& captured, const Strings& taps, Pooling pooling,
                           int64_t rows)
{
    NamedTensors tensors;
    if (!captured.outputs.empty())
        tensors.push_back({"output", captured.outputs.front().value});
    for (const std::string& path : taps) {
        for (const auto part :
             {Capture::Part::Outputs, Capture::Part::Inputs, Capture::Part::Gradients}) {
            for (NamedTensor& tensor : captured.tensorsOf(path, part)) {
                if (path == "output")
                    tensor.name.insert(0, ".");
                if (tensor.name != "output")
                    tensors.push_back({tensor.name, pooled(tensor.value, pooling, rows)});
            }
        }
    }
    return tensors;
}

void warnOfTaps(const Capture& captured, const Strings& taps, Output& output)
{
    for (const std::string& path : taps) {
        if (!captured.calls.contains(path))
            output.warnings.push_back(concat(path, " did not run on this input."));
        if (path == "output")
            output.warnings.emplace_back("The module named 'output' is saved as '.output'.");
    }
}

/// One command's requests, with their selectors resolved.
struct Job {
    const Network& network;
    CaptureRequest request;
    Strings gradCams;
    Strings attentions;
    Pooling pooling = Pooling::None;
    int64_t classId = -1;

    NamedTensors tensorsOf(const Capture& captured, const NamedTensors& inputs,
                           const Progress& progress) const
    {
        const Shape first = inputs.empty() ? Shape() : inputs.front().value.shape();
        NamedTensors tensors =
            tensorsToSave(captured, request.taps, pooling, first.empty() ? 1 : first.front());
        for (const std::string& path : gradCams)
            tensors.push_back({path + "/grad_cam",
                               gradCam(network, inputs, path, classId, request.run, progress)});
        for (const std::string& path : attentions)
            tensors.push_back({path + "/attention",
                               attentionWeights(network, inputs, path, request.run, progress)});
        return tensors;
    }
};

Job jobFor(const Network& network, const Arguments& arguments, Output& output)
{
    const auto resolve = [&](const Strings& selectors) {
        return inContext(arguments.model.string(),
                         [&] { return resolveTaps(network, selectors, output.warnings); });
    };
    Job job{network,
            {.taps = resolve(arguments.taps), .run = runOptions(arguments)},
            resolve(arguments.gradCams),
            resolve(arguments.attentions),
            poolingNamed(arguments.pooling),
            arguments.classId};
    if (arguments.inputs)
        job.request.inputTaps = job.request.taps;
    if (arguments.gradients) {
        job.request.gradientTaps = job.request.taps;
        job.request.objective = objectiveOf(arguments);
    }
    return job;
}

} // namespace

Objective objectiveOf(const Arguments& arguments)
{
    return {arguments.loss ? Objective::Kind::Loss : Objective::Kind::Score, arguments.classId};
}

NamedTensors readInputFile(const Network& network, const Arguments& arguments, Output& output)
{
    Input input = readInput(arguments.input, network, arguments.dataOptions.preprocessing);
    output.note(input.notes);
    output.warn(input.warnings);
    return std::move(input.tensors);
}

void runCapture(const Arguments& arguments, const Progress& progress, Output& output)
{
    if (arguments.input.empty() && arguments.data.empty())
        fail("capture needs --input or --data");
    if (arguments.output.extension() != ".safetensors")
        fail(arguments.output.string(),
             ": captures are saved as safetensors, so the name must end in .safetensors");
    runOptions(arguments); // a typo should not have to wait for a large model
    ResultFile file(arguments.output, arguments);
    Provenance provenance;
    const Network network = loadEdited(arguments, progress, output, &provenance);
    network.requireRunnable();
    const Job job = jobFor(network, arguments, output);

    std::vector<Spool::Joined> saved;
    std::string device;
    if (arguments.data.empty()) {
        const NamedTensors inputs = readInputFile(network, arguments, output);
        const NamedTensors tensors = inContext(arguments.input.string(), [&] {
            const Capture captured = capture(network, inputs, job.request, progress);
            device = captured.device.name;
            output.warn(captured.warnings);
            warnOfTaps(captured, job.request.taps, output);
            return job.tensorsOf(captured, inputs, progress);
        });
        file.write([&](std::ostream& stream) { writeSafetensors(tensors, stream); });
        for (const auto& [name, value] : tensors)
            saved.push_back({name, value.dtype(), value.shape()});
    } else {
        const auto data = openData(provenance, arguments, progress, output);
        Spool spool(arguments.output);
        bool isFirst = true;
        Strings warnings = data->warnings();
        const auto captureAll = [&](const CaptureBatch& captureBatch) {
            forEachBatch(*data, arguments.batchSize, job.request.run.device, progress, warnings,
                         [&](const Batch& batch) {
                             const Capture captured = captureBatch(batch.inputs);
                             device = captured.device.name;
                             if (std::exchange(isFirst, false))
                                 warnOfTaps(captured, job.request.taps, output);
                             spool.add(job.tensorsOf(captured, batch.inputs, {progress.stop}),
                                       std::ssize(batch.samples));
                         });
        };
        const Strings runWarnings = captureMany(network, job.request, progress, captureAll);
        output.warn(warnings);
        output.warn(runWarnings);
        file.write([&](std::ostream& stream) { saved = spool.write(stream, progress); });
    }

    OrderedJson listed = OrderedJson::array();
    for (const auto& [name, dtype, shape] : saved) {
        listed.push_back({{"name", name}, {"shape", shape}, {"dtype", dtype}});
        output.text += concat(name, "  ", dtype, shapeText(shape), '\n');
    }
    output.json = {{"output", arguments.output.string()}, {"tensors", listed}, {"device", device}};
    output.text += concat("Wrote ", arguments.output.string(), ", computed on ", device, ".\n");
}

} // namespace moduscope::cli
