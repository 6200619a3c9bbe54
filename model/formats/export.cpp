#include "model/formats/export.h"

#include "model/base/atomic_file.h"
#include "model/base/mapped_file.h"
#include "model/base/stop_scope.h"
#include "model/base/torch_silence.h"
#include "model/core/torch_types.h"
#include "model/formats/annotations.h"
#include "model/formats/arrays/safetensors.h"
#include "model/formats/file_terms.h"
#include "model/formats/open.h"
#include "model/formats/weights/state_dict.h"
#include "model/runtime/inputs.h"
#include "model/runtime/runner.h"

#include <algorithm>

namespace moduscope {
namespace {

constexpr std::string_view failedCheck = "nothing was written, as the new file failed its check";

bool isWeights(Format format)
{
    return format == Format::Checkpoint || format == Format::Safetensors;
}

/// `tensors` are those of the network that were written.
void checkTensors(const NamedTensors& tensors, const Network& network, const Network& reopened,
                  const Progress& progress)
{
    if (reopened.outline().tensorNames().size() != tensors.size())
        fail("it has another number of tensors");
    for (const auto& [name, value] : tensors) {
        progress.throwIfCancelled();
        const TensorEntry& actual = reopened.tensor(name);
        const TensorEntry& expected = network.tensor(name);
        // A .pt2 cannot leave the flags unrecorded.
        if (actual.kind != expected.kind
            || (actual.isParameter() && actual.isRecorded != expected.isRecorded
                && !reopened.hasProgram())
            || (actual.isRecorded && actual.requiresGrad != expected.requiresGrad)
            || actual.held != expected.held)
            fail(name, " has another frozen state");
        if (!actual.value.identicalTo(value))
            fail(name, " has other values");
    }
}

ExportResult writeWeights(const Network& model, Format format, AtomicFile& file,
                          const Progress& progress)
{
    const Network network = model.origin().binding ? inTermsOfFile(model) : model;
    ExportResult result;
    const NamedTensors tensors = weights::stateDictOf(network, result.warnings);
    if (network.origin().hidesWeights)
        fail("the model's weights are constants or packed, and a state dict would lack them; "
             "export it as .pt");
    if (tensors.empty())
        fail("the model has no parameters or buffers to write");
    inContext(network.origin().path.string(), [&] { network.origin().verify(progress); });
    const std::string annotations = stateDictAnnotations(network);
    file.write([&](std::ostream& stream) {
        if (format == Format::Checkpoint)
            weights::writeCheckpoint(tensors, network.origin(), annotations, stream, progress);
        else
            writeSafetensors(tensors, stream, {{std::string(annotationsKey), annotations}},
                             progress);
    });
    inContext(failedCheck, [&] {
        checkTensors(tensors, network, openModelAt(file.temporaryPath(), ".", {progress.stop, {}}),
                     progress);
    });

    result.holdsAllEdits = !model.hasProgram() || !model.program().hasEdits();
    if (!result.holdsAllEdits)
        result.warnings.emplace_back("Weights alone do not carry changes to the forward pass, such "
                                     "as a replaced activation.");
    if (!network.hasProgram() && !network.origin().isStateDict
        && !network.origin().contents.empty())
        result.warnings.emplace_back(
            "Only the network's tensors were written, and not the source's other contents.");
    return result;
}

ExportResult checkOutputs(const Network& network, const Network& reopened, NamedTensors sample,
                          const Progress& progress)
{
    if (sample.empty())
        sample = exampleInput(network).value_or(ExampleInput{}).tensors;
    if (sample.empty() || !network.isRunnable())
        return {};
    NamedTensors expected;
    try {
        expected = seededOutputs(network, sample, progress);
    } catch (const Error& error) {
        return {false, {concat("The outputs could not be compared: ", error.what())}};
    }
    const auto agree = [](const NamedTensor& left, const NamedTensor& right) {
        return relativeError(left.value.torch(), right.value.torch()) <= 1e-5;
    };
    if (!std::ranges::equal(seededOutputs(reopened, sample, progress), expected, agree))
        fail("it gives other outputs");
    return {true, {}};
}

ExportResult writeProgram(const Network& network, const NamedTensors& sample, AtomicFile& file,
                          const Progress& progress)
{
    constexpr int64_t stages = 3;
    progress.advance(0, stages);
    inContext(network.origin().path.string(), [&] { network.origin().verify(progress); });
    file.write([&](std::ostream& stream) {
        const StopScope stoppable(progress);
        network.program().save(network, annotatedExtraFiles(network), stream);
    });
    progress.advance(1, stages);
    return inContext(failedCheck, [&] {
        const Network reopened = openModel(file.temporaryPath(), {progress.stop, {}});
        NamedTensors tensors;
        for (const Outline::TensorName& name : network.outline().tensorNames())
            tensors.push_back({name.name, network.tensor(name.tensor).value});
        checkTensors(tensors, network, reopened, progress);
        progress.advance(2, stages);
        return checkOutputs(network, reopened, sample, progress);
    });
}

} // namespace

std::string ExportResult::summary() const
{
    return outputsChecked ? "Reopened, it has the same tensors, frozen state and outputs."
                          : "Reopened, it has the same tensors and frozen state; it was not run.";
}

std::string_view exportExtension(Format format)
{
    return std::array{".pt2", ".pt", ".pth", ".safetensors"}.at(size_t(format));
}

std::vector<Format> exportFormats(const Network& network)
{
    const Origin& origin = network.origin();
    std::vector<Format> formats = {Format::Checkpoint, Format::Safetensors};
    if (origin.format == Format::Safetensors)
        std::ranges::reverse(formats);
    if (network.hasProgram()) {
        const bool suitsWeights = origin.binding && !network.program().hasEdits();
        formats.insert(suitsWeights ? formats.end() : formats.begin(),
                       origin.binding ? Format::Pt2 : origin.format);
    }
    return formats;
}

Format exportFormatOf(const Network& network, const std::filesystem::path& target)
{
    const std::string extension = lowercase(target.extension().string());
    Strings extensions;
    for (const Format format : exportFormats(network)) {
        if (extension == exportExtension(format))
            return format;
        extensions.emplace_back(exportExtension(format));
    }
    if (network.hasProgram() && network.origin().binding)
        fail("the name must end in ", join(extensions, " or "), " or .onnx");
    if (network.hasProgram()) {
        fail(
            "a ", formatTitle(network.origin().format),
            " model is exported in its own format, as weights or as ONNX, so the name must end in ",
            join(extensions, " or "), " or .onnx");
    }
    fail("without a forward pass only the weights can be exported, so the name must end in ",
         join(extensions, " or "));
}

// The edits are steps that start from these files, in the window and in every recipe and project.
// On an edited file they would apply a second time.
void requireNoSource(const Origin& origin, const std::filesystem::path& target)
{
    std::vector<std::filesystem::path> sources = origin.weightFiles;
    sources.push_back(origin.path);
    for (const auto& file : origin.files)
        sources.push_back(file->path());
    for (const std::filesystem::path& source : sources) {
        if (std::error_code ignored; std::filesystem::equivalent(source, target, ignored))
            fail("the model was opened from this file or has weights from it, and its edits start "
                 "there; choose another name");
    }
}

ExportResult exportModel(const Network& network, const std::filesystem::path& target,
                         const NamedTensors& sample, const Progress& progress)
{
    const TorchSilence silence;
    return inContext(target.string(), [&] {
        const Format format = exportFormatOf(network, target);
        requireNoSource(network.origin(), target);
        AtomicFile file(target);
        ExportResult result = network.origin().reading([&] {
            return isWeights(format) ? writeWeights(network, format, file, progress)
                                     : writeProgram(network, sample, file, progress);
        });
        result.format = format;
        progress.throwIfCancelled();
        file.commit();
        return result;
    });
}

} // namespace moduscope
