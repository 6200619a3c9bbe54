#include "model/runtime/inputs.h"

#include "model/core/torch_types.h"
#include "model/graph/program.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/randn.h>

#include <algorithm>

namespace moduscope {
namespace {

/// What a scripted model, which records no input types, must expect of floating inputs.
at::ScalarType weightType(const Network& network)
{
    for (const Outline::TensorName& name : network.outline().tensorNames()) {
        const TensorEntry& entry = network.tensor(name.tensor);
        const at::Tensor& value = entry.value.torch();
        if (!entry.isParameter() || !value.is_floating_point())
            continue;
        const bool converts = network.program().listing().convertsInputs;
        return converts && at::isReducedFloatingType(value.scalar_type()) ? at::kFloat
                                                                          : value.scalar_type();
    }
    return at::kFloat;
}

Tensor converted(const Network& network, const InputSpec& spec, const NamedTensor& given,
                 Strings& warnings)
{
    const at::Tensor& value = given.value.torch();
    if (spec.dtype.empty() && !value.is_floating_point())
        return given.value;
    const auto wanted = spec.dtype.empty() ? weightType(network) : dtypeNamed(spec.dtype);
    if (value.scalar_type() == wanted)
        return given.value;

    const at::Tensor result = value.to(wanted);
    const bool bothFloating = value.is_floating_point() && at::isFloatingType(wanted);
    if (!bothFloating && !result.to(value.scalar_type()).equal(value)) {
        fail(inQuotes(given.name), " holds ", given.value.dtype(), " values that do not fit the ",
             dtypeName(wanted), " input ", inQuotes(spec.name));
    }
    if (value.scalar_type() == at::kByte && at::isFloatingType(wanted)) {
        std::string warning =
            concat(inQuotes(given.name),
                   " holds bytes that are not shaped like images, so they were not scaled.");
        if (std::ranges::count(warnings, warning) == 0)
            warnings.push_back(std::move(warning));
    }
    return Tensor(result);
}

void checkShape(const InputSpec& spec, const NamedTensor& given,
                std::map<std::string, int64_t>& symbols)
{
    const Shape shape = given.value.shape();
    if (spec.isNumber && given.value.elementCount() != 1)
        fail("the input ", inQuotes(spec.name), " is one number, not ", shapeText(shape));
    if (!spec.dimensions)
        return;

    const auto& dimensions = *spec.dimensions;
    const auto reject = [&](const std::string& reason) {
        Shape expected;
        for (const InputSpec::Dimension& dimension : dimensions)
            expected.push_back(expected.empty() ? -1 : dimension.size);
        fail(inQuotes(given.name), " has shape ", shapeText(shape), ", but the model's input ",
             inQuotes(spec.name), " takes ", shapeText(expected), reason);
    };
    if (shape.size() != dimensions.size())
        reject({});
    for (size_t axis = 1; axis < shape.size(); ++axis) {
        const InputSpec::Dimension& dimension = dimensions[axis];
        if (dimension.size >= 0 && shape[axis] != dimension.size)
            reject({});
        if (shape[axis] < dimension.min)
            reject(concat(" with dimension ", axis, " at least ", dimension.min));
        if (shape[axis] > dimension.max)
            reject(concat(" with dimension ", axis, " at most ", dimension.max));
        if (dimension.symbol.empty())
            continue;
        const int64_t bound = symbols.emplace(dimension.symbol, shape[axis]).first->second;
        if (bound != shape[axis])
            reject(concat(" with dimension ", axis, " equal to another of size ", bound));
    }
}

} // namespace

std::vector<std::optional<size_t>> matchInputs(const Network& network, const Strings& names)
{
    const std::vector<InputSpec>& specs = network.program().listing().inputs;
    std::vector<std::optional<size_t>> matches(specs.size());
    Strings required;
    Strings missing;
    for (size_t i = 0; i < specs.size(); ++i) {
        auto found = std::ranges::find(names, specs[i].name);
        if (found == names.end())
            found = std::ranges::find(names, lowercase(specs[i].name), lowercase);
        if (found != names.end())
            matches[i] = found - names.begin();
        if (!specs[i].optional)
            required.push_back(inQuotes(specs[i].name));
        if (!specs[i].optional && !matches[i])
            missing.push_back(inQuotes(specs[i].name));
    }

    const bool noneMatched = std::ranges::none_of(matches, [](const auto& m) { return bool(m); });
    if (names.size() == 1 && noneMatched && required.size() <= 1 && !specs.empty()) {
        const auto first = std::ranges::find(specs, false, &InputSpec::optional);
        matches[first == specs.end() ? 0 : first - specs.begin()] = 0;
    } else if (!missing.empty()) {
        fail("there is no tensor named ", join(missing), ". The model takes ", join(required),
             "; found ", names.empty() ? "nothing" : abridged(names));
    }
    return matches;
}

std::vector<Tensor> bindInputs(const Network& network, const NamedTensors& given, Strings& warnings)
{
    Strings names;
    for (const NamedTensor& tensor : given)
        names.push_back(tensor.name);
    const auto matches = matchInputs(network, names);

    const std::vector<InputSpec>& specs = network.program().listing().inputs;
    std::vector<Tensor> inputs(specs.size());
    std::map<std::string, int64_t> symbols;
    for (size_t i = 0; i < specs.size(); ++i) {
        if (const auto& match = matches[i]) {
            NamedTensor own = given[*match];
            if (specs[i].isOneImage() && own.value.shape().size() == 4)
                own.value = Tensor(own.value.torch().squeeze(0));
            checkShape(specs[i], own, symbols);
            inputs[i] = converted(network, specs[i], own, warnings);
        }
    }
    return inputs;
}

std::optional<ExampleInput> exampleInput(const Network& network)
{
    ExampleInput example;
    const at::Generator generator = at::detail::createCPUGenerator(0);
    for (const InputSpec& spec : network.program().listing().inputs) {
        if (spec.example.defined()) {
            example.tensors.push_back({spec.name, spec.example});
        } else if (spec.recordedShape && !spec.dtype.empty()) {
            // Ones are valid as token ids and as a mask.
            const at::ScalarType type = dtypeNamed(spec.dtype);
            const at::Tensor values = at::isFloatingType(type)
                ? at::randn(*spec.recordedShape, generator)
                : at::ones(*spec.recordedShape);
            example.tensors.push_back({spec.name, Tensor(values.to(type))});
            example.stored = false;
        } else if (!spec.optional) {
            return std::nullopt;
        }
    }
    return example;
}

} // namespace moduscope
