#include "model/graph/arguments.h"

#include "model/base/error.h"
#include "model/base/limits.h"
#include "model/core/module.h"
#include "model/graph/traits.h"

namespace moduscope {

namespace {

void collectTensors(const c10::IValue& value, const std::string& name, NamedTensors& found,
                    int depth = 0)
{
    // A script can put a list into itself.
    if (depth > limit::depth)
        fail("a value is nested more than ", limit::depth, " deep");
    if (value.isTensor()) {
        if (value.toTensor().defined())
            found.push_back({name, Tensor(value.toTensor())});
    } else if (value.isTuple()) {
        const auto& tuple = value.toTupleRef();
        const auto fields = tuple.type()->names();
        for (size_t i = 0; i < tuple.size(); ++i) {
            const std::string_view field = fields ? (*fields)[i] : "";
            collectTensors(tuple.elements()[i], joinPath(name, field), found, depth + 1);
        }
    } else if (value.isList()) {
        for (const c10::IValue& member : value.toListRef())
            collectTensors(member, name, found, depth + 1);
    } else if (value.isGenericDict()) {
        for (const auto& entry : value.toGenericDict())
            collectTensors(entry.value(), joinPath(name, concat(entry.key())), found, depth + 1);
    }
}

} // namespace

std::optional<c10::IValue> evalModeValue(const c10::FunctionSchema& schema, size_t argument,
                                         const std::function<bool(size_t)>& isGiven)
{
    const std::string& name = schema.arguments()[argument].name();
    if (name == "dropout_p")
        return 0.0;
    if (name != "train" && name != "training" && name != "use_input_stats")
        return std::nullopt;
    // A normalisation layer that tracks nothing uses the batch's statistics in both modes.
    const auto statistics = schema.argumentIndexWithName("running_mean");
    if (statistics ? !isGiven(*statistics) : schema.name().find("_norm") != std::string::npos)
        return std::nullopt;
    return false;
}

void checkRecurrentSizes(std::string_view op, c10::ArrayRef<c10::IValue> arguments)
{
    const auto check = [](const at::Tensor& input, int64_t batchAxis, const at::Tensor& weight,
                          const NamedTensors& states) {
        if (input.dim() != 3 || input.size(2) != weight.size(1))
            fail("the input must have 3 axes, the last of size ", weight.size(1));
        for (const NamedTensor& state : states) {
            if (state.value.torch().size(-2) != input.size(batchAxis))
                fail("the hidden state is for another batch size than the input");
        }
    };
    // (input, hx, params, ..., batch_first); the overload for packed sequences differs.
    if (hasTrait(op, Trait::RecurrentLayers) && arguments.size() == 9 && arguments[3].isBool()) {
        check(arguments[0].toTensor(), arguments[8].toBool() ? 0 : 1,
              arguments[2].toTensorVector().at(0), tensorsIn(arguments[1]));
    } else if (plainName(op) == "mkldnn_rnn_layer") {
        check(arguments.at(0).toTensor(), 1, arguments.at(1).toTensor(),
              tensorsIn(arguments.at(5)));
    }
}

void checkInputShape(const Shape& shape)
{
    checkLimit(std::ssize(shape), limit::axes, "axes", "an input");
    int64_t count = 1;
    for (const int64_t size : shape) {
        if (size < 0)
            fail("an input has the size ", size);
        count *= std::clamp<int64_t>(size, 1, limit::inputElements + 1);
        checkLimit(count, limit::inputElements, "values", "an input");
    }
}

NamedTensors tensorsIn(const c10::IValue& value)
{
    NamedTensors found;
    collectTensors(value, {}, found);
    return found;
}

std::vector<Tensor> tensorsAmong(c10::ArrayRef<c10::IValue> values)
{
    std::vector<Tensor> tensors;
    for (const c10::IValue& value : values) {
        for (NamedTensor& member : tensorsIn(value))
            tensors.push_back(std::move(member.value));
    }
    return tensors;
}

std::vector<Tensor> programInputsIn(const c10::IValue& tuple)
{
    std::vector<Tensor> inputs;
    for (const c10::IValue& input : tuple.toTupleRef().elements())
        inputs.push_back(input.isNone() ? Tensor() : Tensor(input.toTensor()));
    return inputs;
}

} // namespace moduscope
