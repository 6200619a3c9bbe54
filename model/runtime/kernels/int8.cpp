#include "model/runtime/kernels/geometry.h"
#include "model/runtime/kernels/layers.h"
#include "model/runtime/kernels/vectors.h"

#include <ATen/Parallel.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/mm.h>

#include <bit>
#include <mutex>

namespace moduscope::ir {
namespace {

struct Bytes {
    at::Tensor values;
    double step = 1;
    int64_t zero = 0;

    /// Takes the tuple, so that it no longer holds on to the tensor.
    static Bytes from(c10::IValue& operand)
    {
        const auto tuple = std::move(operand).toTuple();
        return {tuple->elements()[0].toTensor(), tuple->elements()[1].toDouble(),
                tuple->elements()[2].toInt()};
    }

    /// Without values: how a layer's operands want its result. Nothing for float32.
    static std::optional<Bytes> wantedBy(const Stack& operands)
    {
        return operands.size() > 3
            ? std::optional(Bytes{{}, operands[3].toDouble(), operands[4].toInt()})
            : std::nullopt;
    }

    c10::IValue holding(at::Tensor tensor) const
    {
        return c10::ivalue::Tuple::create(std::move(tensor), step, zero);
    }

    at::Tensor reals() const { return values.to(at::kFloat).sub_(zero).mul_(step); }
};

FOR_EACH_PROCESSOR void roundToBytes(const float* from, uint8_t* to, int64_t count, float inverse,
                                     int32_t zero)
{
    // Adding this leaves no bits for a fraction, and so rounds to even as PyTorch does. The sum's
    // bits then count in whole numbers.
    constexpr float shift = 0x1.8p23F;
    const int32_t least = std::bit_cast<int32_t>(shift) - zero;
#pragma omp simd
    for (int64_t i = 0; i < count; ++i) {
        const auto bits = std::bit_cast<int32_t>(from[i] * inverse + shift);
        const int32_t above = (bits > least ? bits : least) - least;
        to[i] = uint8_t(above < UINT8_MAX ? above : UINT8_MAX);
    }
}

c10::IValue rounded(at::Tensor reals, const std::optional<Bytes>& form)
{
    if (!form)
        return reals;
    reals = reals.to(at::kFloat);
    if (!reals.is_non_overlapping_and_dense())
        reals = reals.contiguous();
    const at::Tensor bytes = at::empty_like(reals, at::kByte);
    constexpr int64_t grain = 1 << 16;
    at::parallel_for(0, reals.numel(), grain, [&](int64_t begin, int64_t end) {
        roundToBytes(reals.const_data_ptr<float>() + begin, bytes.data_ptr<uint8_t>() + begin,
                     end - begin, 1 / float(form->step), int32_t(form->zero));
    });
    return form->holding(bytes);
}

/// The step, the zero and the dtype of a result, as oneDNN's operators take them.
void pushForm(Stack& arguments, const std::optional<Bytes>& form)
{
    arguments.insert(arguments.end(),
                     {form.value_or(Bytes()).step, form.value_or(Bytes()).zero,
                      form ? c10::IValue() : c10::IValue(at::kFloat)});
}

void pushEpilogue(Stack& arguments, const Epilogue& epilogue)
{
    arguments.insert(arguments.end(),
                     {epilogue.name, epilogue.scalarList(), epilogue.algorithm.value_or("")});
}

/// What both kinds of layer hand to oneDNN.
struct Int8Layer : Layer {
    Int8Layer(const at::Tensor& weight, const at::Tensor& weightScales)
        : Layer(weight)
        , integers(weight)
        , scales(weightScales.flatten().contiguous())
        , zeros(scales.new_zeros(scales.sizes(), at::kLong))
    {
    }

    Stack argumentsFor(const Bytes& input) const
    {
        return {input.values, input.step, input.zero, packed, scales, zeros};
    }

    /// `multiply` gives the result in a form and after an epilogue. The kernel does those two if it
    /// knows the epilogue.
    template <typename Multiply>
    static c10::IValue finished(const Multiply& multiply, const Strings& known,
                                const Epilogue& epilogue, const std::optional<Bytes>& form)
    {
        if (std::ranges::count(known, epilogue.name) == 0)
            return rounded(epilogue.apply(multiply(std::nullopt, {})), form);
        return form ? form->holding(multiply(form, epilogue)) : multiply(form, epilogue);
    }

    at::Tensor integers;
    at::Tensor scales;
    at::Tensor zeros;
    std::optional<at::Tensor> bias;
    /// Made on first use, since the best layout depends on the input.
    at::Tensor packed;
    std::once_flag packing;
};

class Int8Convolution : public Int8Layer {
public:
    /// `folded` has the scales and the bias.
    Int8Convolution(const at::Tensor& weight, const std::pair<at::Tensor, at::Tensor>& folded,
                    Geometry geometry)
        : Int8Layer(weight, folded.first)
        , m_geometry(std::move(geometry))
    {
        bias = folded.second;
    }

    c10::IValue run(Stack& operands, const Epilogue& epilogue) override
    {
        Bytes input = Bytes::from(operands[0]);
        const std::vector<int64_t> shape = m_geometry.outputShape(input.values.sizes(), integers);
        input.values = input.values.contiguous(at::MemoryFormat::ChannelsLast);
        std::call_once(packing, [&] { pack(input); });
        const std::optional<Bytes> form = Bytes::wantedBy(operands);
        const auto multiply = [&](const std::optional<Bytes>& result, const Epilogue& last) {
            return convolve(input, result, last);
        };
        if (operands[2].isNone())
            return finished(multiply, {"none", "relu", "hardtanh", "hardswish", "swish"}, epilogue,
                            form);

        // oneDNN writes a sum over the addend, which must therefore be of the result's type.
        const bool isBytes = operands[2].isTuple();
        Bytes addend =
            isBytes ? Bytes::from(operands[2]) : Bytes{std::move(operands[2]).toTensor()};
        const bool fuses = (epilogue.name == "none" || epilogue.name == "relu")
            && addend.values.sizes() == shape
            && (isBytes || addend.values.scalar_type() == at::kFloat);
        if (fuses && isBytes && form)
            return form->holding(addTo(std::move(addend), input, form, epilogue));
        if (isBytes)
            addend = {addend.reals()};
        return rounded(fuses ? addTo(std::move(addend), input, {}, epilogue)
                             : epilogue.apply(multiply({}, {}).add(addend.values)),
                       form);
    }

private:
    void pack(const Bytes& input)
    {
        Stack arguments = {integers.contiguous(), scales, input.step, input.zero};
        pushGeometry(arguments);
        arguments.emplace_back(input.values.sizes().vec());
        packed = callBoxed(findOperator("onednn::qconv_prepack").value(), std::move(arguments));
    }

    void pushGeometry(Stack& arguments) const
    {
        arguments.insert(
            arguments.end(),
            {m_geometry.stride, m_geometry.padding, m_geometry.dilation, m_geometry.groups});
    }

    void pushSettings(Stack& arguments, const std::optional<Bytes>& form) const
    {
        arguments.emplace_back(bias);
        pushGeometry(arguments);
        pushForm(arguments, form);
    }

    at::Tensor convolve(const Bytes& input, const std::optional<Bytes>& form,
                        const Epilogue& epilogue) const
    {
        static const auto handle = findOperator("onednn::qconv_pointwise").value();
        Stack arguments = argumentsFor(input);
        pushSettings(arguments, form);
        pushEpilogue(arguments, epilogue);
        return callBoxed(handle, std::move(arguments));
    }

    at::Tensor addTo(Bytes addend, const Bytes& input, const std::optional<Bytes>& form,
                     const Epilogue& epilogue) const
    {
        static const auto handle = findOperator("onednn::qconv2d_pointwise", "binary").value();
        if (!isOwned(addend.values) || !addend.values.is_contiguous(at::MemoryFormat::ChannelsLast))
            addend.values = addend.values.clone(at::MemoryFormat::ChannelsLast);
        Stack arguments = argumentsFor(input);
        arguments.emplace_back(addend.values);
        pushSettings(arguments, form);
        arguments.insert(arguments.end(), {addend.step, addend.zero, "sum", 1.0});
        pushEpilogue(arguments, epilogue);
        return callBoxed(handle, std::move(arguments));
    }

    Geometry m_geometry;
};

struct Int8Linear : Int8Layer {
    using Int8Layer::Int8Layer;

    c10::IValue run(Stack& operands, const Epilogue& epilogue) override
    {
        static const auto handle = findOperator("onednn::qlinear_pointwise").value();
        Bytes input = Bytes::from(operands[0]);
        if (input.values.dim() == 0 || input.values.size(-1) != integers.size(1))
            fail("a linear layer got a tensor of the wrong shape");
        std::vector<int64_t> shape = input.values.sizes().vec();
        shape.back() = integers.size(0);
        input.values = input.values.reshape({-1, integers.size(1)}).contiguous();
        std::call_once(packing, [&] {
            packed = callBoxed(findOperator("onednn::qlinear_prepack").value(),
                               {integers.contiguous(), input.values.sizes().vec()});
        });
        const auto multiply = [&](const std::optional<Bytes>& form, const Epilogue& last) {
            Stack arguments = argumentsFor(input);
            arguments.emplace_back(bias);
            pushForm(arguments, form);
            pushEpilogue(arguments, last);
            return callBoxed(handle, std::move(arguments)).view(shape);
        };
        return finished(multiply, {"none", "relu", "gelu"}, epilogue, Bytes::wantedBy(operands));
    }
};

FOR_EACH_PROCESSOR float dotWithBytes(const float* values, const int8_t* weights, int64_t count)
{
    // Several sums, so that an addition need not wait for the one before.
    constexpr int64_t width = 64;
    std::array<float, width> sums{};
    int64_t done = 0;
    for (; done + width <= count; done += width) {
#pragma omp simd
        for (int64_t i = 0; i < width; ++i)
            sums[i] += values[done + i] * float(weights[done + i]);
    }
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < width; ++i)
        sum += sums[i];
    for (; done < count; ++done)
        sum += values[done] * float(weights[done]);
    return sum;
}

FOR_EACH_PROCESSOR void widenBytes(const int8_t* from, float* to, int64_t count)
{
#pragma omp simd
    for (int64_t i = 0; i < count; ++i)
        to[i] = from[i];
}

/// Weights alone are int8. It never holds them all as float32.
struct NarrowLinear : Int8Layer {
    using Int8Layer::Int8Layer;

    c10::IValue run(Stack& operands, const Epilogue& epilogue) override
    {
        // Up to here reading the weights takes longer than multiplying.
        constexpr int64_t fewRows = 4;
        const at::Tensor input = std::move(operands[0]).toTensor();
        if (input.scalar_type() != at::kFloat || input.dim() == 0
            || input.size(-1) != integers.size(1))
            fail("a linear layer got a tensor of the wrong shape or type");
        at::Tensor output = input.numel() <= fewRows * integers.size(1)
            ? rowByRow(input.contiguous())
            : blockByBlock(input);
        output.mul_(scales);
        if (bias)
            output.add_(*bias);
        return epilogue.apply(std::move(output));
    }

    /// Each block of the weights is converted while it is in the cache.
    at::Tensor blockByBlock(const at::Tensor& input) const
    {
        constexpr int64_t blockSize = 1 << 17;
        const int64_t outputs = integers.size(0);
        const int64_t step =
            std::max<int64_t>(1, blockSize / integers.size(1) / vectorLength) * vectorLength;
        const at::Tensor rows = input.reshape({-1, integers.size(1)});
        const at::Tensor output = rows.new_empty({rows.size(0), outputs});
        const bool isInference = c10::InferenceMode::is_enabled();
        at::parallel_for(0, outputs, step, [&](int64_t begin, int64_t end) {
            const c10::InferenceMode asOfCaller(isInference);
            const at::Tensor buffer = rows.new_empty({step, integers.size(1)});
            for (int64_t first = begin; first < end; first += step) {
                const int64_t count = std::min(step, end - first);
                at::Tensor part = output.narrow(1, first, count);
                widenBytes(integers.const_data_ptr<int8_t>() + first * integers.size(1),
                           buffer.data_ptr<float>(), count * integers.size(1));
                at::mm_out(part, rows, buffer.narrow(0, 0, count).t());
            }
        });
        std::vector<int64_t> shape = input.sizes().vec();
        shape.back() = outputs;
        return output.reshape(shape);
    }

    at::Tensor rowByRow(const at::Tensor& input) const
    {
        const int64_t outputs = integers.size(0);
        const int64_t width = integers.size(1);
        std::vector<int64_t> shape = input.sizes().vec();
        shape.back() = outputs;
        at::Tensor output = input.new_empty(shape);
        const auto* values = input.const_data_ptr<float>();
        const auto* weights = integers.const_data_ptr<int8_t>();
        auto* results = output.data_ptr<float>();
        constexpr int64_t grain = 64;
        at::parallel_for(
            0, outputs, grain, [&, rows = input.numel() / width](int64_t begin, int64_t end) {
                for (int64_t unit = begin; unit < end; ++unit) {
                    for (int64_t row = 0; row < rows; ++row)
                        results[row * outputs + unit] =
                            dotWithBytes(values + row * width, weights + unit * width, width);
                }
            });
        return output;
    }
};

} // namespace

bool hasInt8Kernels()
{
#ifdef __x86_64__
    return findOperator("onednn::qconv_pointwise").has_value();
#else
    return false;
#endif
}

void toBytes(Stack& stack)
{
    stack = {rounded(stack[0].toTensor(), Bytes{{}, stack[1].toDouble(), stack[2].toInt()})};
}

void prepareInt8Convolution(Stack& stack)
{
    const Stack rest(stack.begin() + 1, stack.end());
    stack = {c10::IValue::make_capsule(c10::make_intrusive<Int8Convolution>(
        stack[0].toTensor(), foldedWeights(rest), Geometry::of(std::span(rest).subspan(2))))};
}

Kernel prepareInt8Linear(bool hasInputsFirst, bool takesBytes)
{
    return [hasInputsFirst, takesBytes](Stack& stack) {
        const at::Tensor& stored = stack[0].toTensor();
        const at::Tensor weight = (hasInputsFirst ? stored.t() : stored).contiguous();
        c10::intrusive_ptr<Int8Layer> layer;
        if (takesBytes)
            layer = c10::make_intrusive<Int8Linear>(weight, stack[1].toTensor());
        else
            layer = c10::make_intrusive<NarrowLinear>(weight, stack[1].toTensor());
        layer->bias = stack[2].toOptional<at::Tensor>();
        stack = {c10::IValue::make_capsule(std::move(layer))};
    };
}

} // namespace moduscope::ir
