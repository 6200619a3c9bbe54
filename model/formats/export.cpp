#include "model/formats/export.h"

#include "model/core/torch_silence.h"
#include "model/core/torch_types.h"
#include "model/formats/annotations.h"
#include "model/formats/open.h"
#include "model/io/atomic_file.h"
#include "model/program/inputs.h"
#include "model/program/runner.h"

#include <ATen/CPUGeneratorImpl.h>

#include <algorithm>

namespace moduscope {
namespace {

void checkExtension(const Network& network, const std::filesystem::path& target)
{
    const Format format = network.origin().format;
    if (lowercase(target.extension().string()) == exportExtension(format))
        return;
    fail("a ", formatTitle(format),
         " model is exported in its own format, so the name must end in ", exportExtension(format));
}

void checkTensors(const Network& network, const Network& reopened)
{
    if (reopened.outline().tensorNames().size() != network.outline().tensorNames().size())
        fail("it has another number of tensors");
    for (const Outline::TensorName& name : network.outline().tensorNames()) {
        const TensorEntry& expected = network.tensor(name.tensor);
        const TensorEntry& actual = reopened.tensor(name.name);
        if (actual.requiresGrad != expected.requiresGrad || actual.held != expected.held)
            fail(name.name, " has another frozen state");
        if (actual.kind != expected.kind || !actual.value.identicalTo(expected.value))
            fail(name.name, " has other values");
    }
}

NamedTensors seededOutputs(const Network& network, const NamedTensors& inputs,
                           const Progress& progress)
{
    // Models that draw random numbers must draw the same ones in both runs.
    at::Generator generator = at::detail::getDefaultCPUGenerator();
    {
        const std::scoped_lock lock(generator.mutex());
        generator.set_current_seed(0);
    }
    return Runner(network, {}).run(inputs, {progress.stop, {}}).outputs;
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

} // namespace

std::string ExportResult::summary() const
{
    return outputsChecked ? "Reopened, it has the same tensors, frozen state and outputs."
                          : "Reopened, it has the same tensors and frozen state; it was not run.";
}

std::string_view exportExtension(Format format)
{
    return format == Format::Pt2 ? ".pt2" : ".pt";
}

ExportResult exportModel(const Network& network, const std::filesystem::path& target,
                         const NamedTensors& sample, const Progress& progress)
{
    constexpr int64_t stages = 3;
    const TorchSilence silence;
    return inContext(target.string(), [&] {
        checkExtension(network, target);
        AtomicFile file(target);
        progress.advance(0, stages);
        file.write([&](std::ostream& stream) {
            network.program().save(network, annotatedExtraFiles(network), stream);
        });
        progress.advance(1, stages);
        ExportResult result =
            inContext("nothing was written, as the new file failed its check", [&] {
                const Network reopened = openModel(file.temporaryPath(), {progress.stop, {}});
                checkTensors(network, reopened);
                progress.advance(2, stages);
                return checkOutputs(network, reopened, sample, progress);
            });
        progress.advance(stages, stages);
        file.commit();
        return result;
    });
}

} // namespace moduscope
