#include "model/program/run_support.h"

#include "model/core/torch_types.h"
#include "model/io/limits.h"

#include <ATen/Context.h>
#include <ATen/autocast_mode.h>

#include <mutex>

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

AutocastScope::AutocastScope(at::DeviceType device, std::optional<at::ScalarType> dtype,
                             bool enabled)
    : m_device(device)
    , m_previousDtype(at::autocast::get_autocast_dtype(device))
    , m_wasEnabled(at::autocast::is_autocast_enabled(device))
{
    at::autocast::set_autocast_dtype(device, dtype.value_or(m_previousDtype));
    at::autocast::set_autocast_enabled(device, enabled);
}

AutocastScope::~AutocastScope()
{
    at::autocast::set_autocast_dtype(m_device, m_previousDtype);
    at::autocast::set_autocast_enabled(m_device, m_wasEnabled);
    // It has 16-bit copies of the weights that require gradients, which training then changes.
    at::autocast::clear_cache();
}

RunScope::RunScope(const RunOptions& options)
    : m_gradMode(options.withGradients)
    , m_device(at::Device(options.device.name))
{
    // cuDNN would otherwise run float32 convolutions with the 10-bit mantissa of TF32.
    static std::once_flag once;
    std::call_once(once, [] { at::globalContext().setAllowTF32CuDNN(false); });

    if (options.precision != Precision::Full) {
        const auto dtype = options.precision == Precision::BFloat16 ? at::kBFloat16 : at::kHalf;
        m_autocast.emplace(at::Device(options.device.name).type(), dtype, true);
    }
}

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
    if ((op == "lstm" || op == "gru" || op == "rnn_tanh" || op == "rnn_relu")
        && arguments.size() == 9 && arguments[3].isBool()) {
        check(arguments[0].toTensor(), arguments[8].toBool() ? 0 : 1,
              arguments[2].toTensorVector().at(0), tensorsIn(arguments[1]));
    } else if (op == "mkldnn_rnn_layer") {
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

void reportOutput(const Observer& observer, SiteId site, c10::ArrayRef<c10::IValue> values)
{
    if (const std::vector<Tensor> tensors = tensorsAmong(values);
        observer.onOutput && !tensors.empty())
        observer.onOutput(site, tensors);
}

void reportInput(const Observer& observer, SiteId site, c10::ArrayRef<c10::IValue> values)
{
    if (observer.onInput)
        observer.onInput(site, tensorsAmong(values));
}

void failAt(SiteId site, const std::string& path, std::string_view op,
            c10::ArrayRef<c10::IValue> arguments, const std::exception& cause)
{
    Strings shapes;
    for (const c10::IValue& argument : arguments) {
        for (const NamedTensor& member : tensorsIn(argument)) {
            if (!member.value.torch().is_nested())
                shapes.push_back(concat(member.value.dtype(), shapeText(member.value.shape())));
        }
    }
    const Error error = toError(cause);
    throw ForwardError(site,
                       concat("the forward pass failed in ", describePath(path), ", at ", op, '(',
                              abridged(shapes), "): ", error.what()),
                       error.details());
}

} // namespace moduscope
