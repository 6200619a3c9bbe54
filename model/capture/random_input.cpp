#include "model/capture/random_input.h"

#include "model/base/error.h"
#include "model/capture/predictions.h"
#include "model/core/torch_types.h"
#include "model/graph/program.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/randint.h>
#include <ATen/ops/randn.h>

#include <algorithm>
#include <charconv>

namespace moduscope {
namespace {

struct TypedShape {
    /// Empty if none was typed.
    std::string dtype;
    Shape shape;
};

TypedShape parseShape(std::string_view typed)
{
    constexpr int64_t mostValues = int64_t{1} << 28;
    TypedShape result;
    std::string sizes(typed);
    if (const size_t bracket = sizes.find('['); bracket != std::string::npos) {
        result.dtype = trimmed(typed.substr(0, bracket));
        sizes.erase(0, bracket);
    }
    std::ranges::replace_if(
        sizes, [](char c) { return std::string_view("[](),x").find(c) != std::string_view::npos; },
        ' ');

    int64_t count = 1;
    for (const std::string& word : split(sizes, ' ')) {
        if (word.empty())
            continue;
        int64_t size = 0;
        const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), size);
        if (error != std::errc() || end != word.data() + word.size() || size < 1)
            fail(inQuotes(trimmed(typed)), " is not a shape such as 1, 3, 224, 224");
        if (size > mostValues / count)
            fail(inQuotes(trimmed(typed)), " has more than ", counted(mostValues, "value"));
        count *= size;
        result.shape.push_back(size);
    }
    if (result.shape.empty())
        fail("type a shape for the random input, such as 1, 3, 224, 224 or int64[1, 16]");
    return result;
}

bool takesShape(const InputSpec& spec)
{
    return !spec.isNumber && (!spec.optional || spec.recordedShape);
}

} // namespace

NamedTensors randomInput(const Network& network, std::string_view shapes, uint64_t seed)
{
    const std::vector<InputSpec>& specs = network.program().listing().inputs;
    const Strings texts = split(shapes, ';');
    if (std::ssize(texts) > std::ssize(specs))
        fail("there are ", counted(std::ssize(texts), "shape"), ", but the model takes ",
             counted(std::ssize(specs), "input"));

    const at::Generator generator = at::detail::createCPUGenerator(seed);
    NamedTensors inputs;
    size_t used = 0;
    bool hasIds = false;
    for (const InputSpec& spec : specs) {
        if (!takesShape(spec) && (spec.isNumber || used >= texts.size())) {
            if (spec.example.defined())
                inputs.push_back({spec.name, spec.example});
            continue;
        }
        const auto [typed, shape] = parseShape(texts[std::min(used++, texts.size() - 1)]);
        const std::string& name = typed.empty() ? spec.dtype : typed;
        const at::ScalarType type = name.empty() ? at::kFloat : dtypeNamed(name);
        at::Tensor values;
        if (!at::isIntegralType(type, /*includeBool=*/true))
            values = at::randn(shape, generator);
        else if (type == at::kBool || std::exchange(hasIds, true))
            values = at::ones(shape);
        else
            values = at::randint(std::max<int64_t>(2, vocabularySize(network)), shape, generator);
        inputs.push_back({spec.name, Tensor(values.to(type))});
    }
    return inputs;
}

std::string recordedShapesText(const Network& network)
{
    Strings texts;
    for (const InputSpec& spec : network.program().listing().inputs) {
        if (!takesShape(spec) || !spec.recordedShape)
            continue;
        const std::string text = shapeText(*spec.recordedShape);
        texts.push_back(text.substr(1, text.size() - 2));
    }
    return join(texts, "; ");
}

} // namespace moduscope
