#include "tests/fuzz/targets.h"

#include "model/base/temporary_folder.h"
#include "model/core/statistics.h"
#include "model/core/totals.h"
#include "model/data/dataset.h"
#include "model/eval/imported/prediction_files.h"
#include "model/formats/arrays/tensor_file.h"
#include "model/formats/open.h"
#include "model/project/project.h"
#include "model/runtime/inputs.h"
#include "model/runtime/runner.h"
#include "model/transforms/recipe.h"
#include "model/transforms/transform.h"
#include "tests/fuzz/bundle.h"

#include <algorithm>
#include <condition_variable>
#include <fstream>
#include <thread>

namespace moduscope::fuzz {
namespace {

namespace fs = std::filesystem;

/// Larger tensors would take time and reach no other code.
constexpr int64_t fewValues = 10'000;

fs::path written(std::string_view input)
{
    static const TemporaryFolder folder;
    fs::path path = folder.path() / "input";
    fs::remove(path); // truncating it would wait for the disk
    std::ofstream(path, std::ios::binary) << fileOf(input);
    return path;
}

const Network& model()
{
    static const Network network = openModel(MODUSCOPE_FUZZ_MODEL);
    return network;
}

void require(bool holds, const char* what)
{
    if (!holds)
        throw std::logic_error(what);
}

/// Calls each, even if the one before refuses. Throws the first one's Error if all do.
template <typename... Readers> void tryEach(const Readers&... readers)
{
    std::vector<Error> errors;
    const auto attempt = [&](const auto& reader) {
        try {
            reader();
        } catch (const Error& error) {
            errors.push_back(error);
        }
    };
    (attempt(readers), ...);
    if (errors.size() == sizeof...(readers))
        throw Error(errors.front());
}

void readValues(const Tensor& tensor)
{
    if (tensor.elementCount() > 0 && tensor.elementCount() <= fewValues) {
        // Not every type can be converted, and the programs say so in the same way.
        inContext("the values", [&] {
            statisticsOf(tensor);
            tensor.valueText(tensor.elementCount() - 1);
        });
    }
}

void look(const Network& network)
{
    require(totalsOf(network).front().parameters >= 0 && network.byteCount() >= 0,
            "the totals overflow");
    for (const Outline::TensorName& name : network.outline().tensorNames())
        readValues(network.tensor(name.tensor).value);
}

void readTensors(const fs::path& path)
{
    inContext("the data", [&] {
        for (const StoredTensor& tensor : openTensorFile(path).tensors) {
            if (tensor.byteCount() <= fewValues)
                readValues(tensor.readAll());
        }
    });
}

void readSamples(const fs::path& path)
{
    const auto data = openDataset(path, model());
    // A list of images names other files.
    if (data->kind() != Dataset::Kind::Images)
        inContext("the samples", [&] { data->read(data->size() - 1, 1); });
}

void weights(std::string_view input)
{
    const fs::path path = written(input);
    tryEach([&] { look(openModel(path)); }, [&] { readTensors(path); });
}

void numpy(std::string_view input)
{
    const fs::path path = written(input);
    tryEach([&] { readTensors(path); }, [&] { readSamples(path); });
}

void csv(std::string_view input)
{
    const fs::path path = written(input);
    tryEach([&] { readSamples(path); }, [&] { readPredictions({path}); });
}

/// A graph may loop for ever, so it is cancelled as a user would cancel it.
void runBriefly(const Network& network)
{
    const auto isSmall = [](const InputSpec& spec) {
        int64_t count = 1;
        for (const int64_t size : spec.recordedShape.value_or(Shape()))
            count *= std::max<int64_t>(size, 1);
        return count <= fewValues
            && std::ranges::all_of(spec.dimensions.value_or(std::vector<InputSpec::Dimension>()),
                                   [](const auto& axis) { return axis.min <= fewValues; });
    };
    if (!std::ranges::all_of(network.program().listing().inputs, isSmall))
        return;
    std::stop_source stop;
    const std::jthread timer([&](const std::stop_token& isOver) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any().wait_for(lock, isOver, std::chrono::seconds(1),
                                               [] { return false; });
        stop.request_stop();
    });
    try {
        inContext("the run", [&] {
            Runner(network, {}, {.allShapes = true})
                .run(exampleInput(network).value_or(ExampleInput()).tensors, {stop.get_token()});
        });
    } catch (const Cancelled&) {
        fail("the run was cancelled");
    }
}

void graph(std::string_view input)
{
    const Network network = openModel(written(input));
    look(network);
    if (network.isRunnable())
        runBriefly(network);
}

void selector(std::string_view input)
{
    const Selector parsed(input);
    parsed.test(model());
    parsed.select(model());
}

void formula(std::string_view input)
{
    applyStep(model(), {"expression", "fc", false, {{"formula", std::string(input)}}});
}

/// Whether a step names no file, and makes no tensor that is large.
bool isModest(const Step& step)
{
    const auto isLarge = [&](const char* key) {
        const auto found = step.options.find(key);
        return found != step.options.end() && found->second > OptionValue(double(fewValues));
    };
    return !step.options.contains("path") && !isLarge("classes") && !isLarge("rank");
}

void recipe(std::string_view input)
{
    const Recipe steps = parseRecipe(input);
    try {
        require(parseRecipe(recipeText(steps)).size() == steps.size(), "saving loses steps");
    } catch (const Error& error) {
        throw std::logic_error(concat("a recipe that was saved is refused: ", error.what()));
    }
    Network network = model();
    for (const Step& step : steps) {
        if (isModest(step))
            network = applyStep(network, step).network;
    }
}

void project(std::string_view input)
{
    const TemporaryFolder files;
    loadProject(written(input), files.path());
}

} // namespace

const std::map<std::string, Target, std::less<>>& targets()
{
    // Pickles and safetensors are told apart by content, so they differ only in their seeds.
    static const std::map<std::string, Target, std::less<>> all = {
        {"csv", csv},        {"formula", formula},     {"numpy", numpy},
        {"pickle", weights}, {"project", project},     {"pt2", graph},
        {"recipe", recipe},  {"safetensors", weights}, {"selector", selector}};
    return all;
}

} // namespace moduscope::fuzz
