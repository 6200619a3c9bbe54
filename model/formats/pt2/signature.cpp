#include "model/formats/pt2/signature.h"

#include "model/core/torch_types.h"
#include "model/formats/weights/pickled_items.h"
#include "model/runtime/run_support.h"

#include <ATen/ops/scalar_tensor.h>

#include <regex>

namespace moduscope::pt2 {
namespace {

InputSpec::Dimension dimensionOf(const Json& size, const Json& ranges)
{
    if (size.contains("as_int"))
        return {.size = size.at("as_int").get<int64_t>()};

    InputSpec::Dimension dimension;
    dimension.symbol = size.at("as_expr").at("expr_str").get<std::string>();
    static const std::regex plainSymbol(R"(Symbol\('(\w{1,32})'[\w=, ]{0,200}\))");
    std::smatch match;
    if (std::regex_match(dimension.symbol, match, plainSymbol) && ranges.contains(match[1].str())) {
        const Json& range = ranges.at(match[1].str());
        // The exporter assumes sizes of 2 or more, but PyTorch accepts 0 and 1 all the same.
        if (range.at("min_val").is_number() && range.at("min_val") > 2)
            dimension.min = range.at("min_val").get<int64_t>();
        checkInputShape({dimension.min});
        if (range.at("max_val").is_number())
            dimension.max = std::max<int64_t>(1, range.at("max_val").get<int64_t>());
    }
    return dimension;
}

InputSpec specOf(const Json& argument, const std::string& value, const Json& model)
{
    const Json& graph = model.at("graph_module").at("graph");
    InputSpec spec{.name = value};
    if (!argument.contains("as_tensor")) {
        spec.isNumber = spec.optional = true;
        const int64_t recorded = recordedSize(graph.at("sym_int_values").at(value));
        spec.example = Tensor(at::scalar_tensor(recorded, at::kLong));
        return spec;
    }
    const Json& meta = graph.at("tensor_values").at(value);
    spec.dtype = dtypeName(scalarTypeOf(meta.at("dtype")));
    std::vector<InputSpec::Dimension> dimensions;
    Shape shape;
    for (const Json& size : listAt(meta, "sizes")) {
        dimensions.push_back(dimensionOf(size, model.at("range_constraints")));
        shape.push_back(recordedSize(size));
    }
    checkInputShape(shape);
    spec.dimensions = std::move(dimensions);
    spec.recordedShape = std::move(shape);
    return spec;
}

/// An example need not have the sizes that the graph was traced with where those are dynamic.
bool fitsFixedSizes(const Shape& shape, const InputSpec& spec)
{
    return std::ranges::equal(shape, spec.dimensions.value(),
                              [](int64_t size, const InputSpec::Dimension& dimension) {
                                  return dimension.size < 0 || dimension.size == size;
                              });
}

void collectTensors(const weights::Item& item, NamedTensors& tensors)
{
    if (item.kind == weights::Item::Kind::Tensor)
        tensors.push_back({item.name, item.tensor.value});
    else if (item.kind != weights::Item::Kind::Plain && !item.text.empty())
        fail("the order of an object's attributes need not be that of the inputs");
    for (const weights::Item& child : item.children)
        collectTensors(child, tensors);
}

/// Not with LibTorch's unpickler, which trusts the sizes of tensors.
NamedTensors readSample(const Archive& archive)
{
    const auto entry = archive.otherEntries.find(archive.sampleEntry());
    if (entry == archive.otherEntries.end() || entry->second.empty())
        return {};
    try {
        ZipReader sample = ZipReader::ofBytes(entry->second);
        sample.enterTopFolder();
        Strings warnings;
        NamedTensors tensors;
        collectTensors(
            weights::itemsOf(weights::readZipContainer(sample, "data", nullptr, {}), warnings, {}),
            tensors);
        return warnings.empty() ? tensors : NamedTensors();
    } catch (const std::exception&) {
        return {}; // the model runs without it, on random values of the recorded shapes
    }
}

} // namespace

std::vector<InputSpec> readInputs(const Archive& archive)
{
    const Json& graphModule = archive.model.at("graph_module");
    std::vector<const Json*> leaves;
    for (const Json& spec : listAt(graphModule.at("signature"), "input_specs")) {
        if (spec.contains("user_input") || spec.contains("constant_input"))
            leaves.push_back(spec.contains("user_input") ? &spec.at("user_input").at("arg")
                                                         : nullptr);
    }
    // The graph's own names are lower-cased and made unique. Where each argument of forward is
    // one leaf, the names that the user wrote are known.
    const Json& signature = graphModule.at("module_call_graph").at(0).at("signature");
    const Json written = signature.value("forward_arg_names", Json());
    const bool hasWrittenNames = written.is_array() && written.size() == leaves.size();

    std::vector<InputSpec> inputs;
    const NamedTensors sample = readSample(archive);
    auto example = sample.begin();
    for (size_t i = 0; i < leaves.size(); ++i) {
        const std::string* value = leaves[i] == nullptr ? nullptr : valueName(*leaves[i]);
        if (value == nullptr)
            continue;
        InputSpec& spec = inputs.emplace_back(specOf(*leaves[i], *value, archive.model));
        if (hasWrittenNames)
            spec.name = written[i].get<std::string>();
        if (spec.isNumber || example == sample.end())
            continue;
        if (!lacksValues(example->value.torch()) && fitsFixedSizes(example->value.shape(), spec)
            && example->value.dtype() == spec.dtype)
            spec.example = Tensor(example->value.torch().detach());
        ++example;
    }
    return inputs;
}

} // namespace moduscope::pt2
