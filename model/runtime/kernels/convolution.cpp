#include "model/runtime/kernels/layers.h"

#include "model/runtime/kernels/direct.h"
#include "model/runtime/kernels/winograd.h"

#include <ATen/ops/conv2d.h>
#include <ATen/ops/cudnn_convolution_add_relu.h>
#include <ATen/ops/cudnn_convolution_relu.h>
#include <ATen/ops/empty.h>

#include <map>
#include <mutex>
#include <variant>

namespace moduscope::ir {
namespace {

constexpr auto channelsLast = at::MemoryFormat::ChannelsLast;

bool oneDnnTakes(at::ScalarType type)
{
    const auto supports = [](const char* question) {
        const auto handle = findOperator(question);
        Stack stack;
        if (handle)
            handle->callBoxed(stack);
        return handle && stack.front().toBool();
    };
    static const bool hasBFloat16 = supports("mkldnn::_is_mkldnn_bf16_supported");
    static const bool hasHalf = supports("mkldnn::_is_mkldnn_fp16_supported");
    static const bool hasFloat = findOperator("mkldnn::_convolution_pointwise").has_value();
    return type == at::kFloat   ? hasFloat
        : type == at::kBFloat16 ? hasBFloat16
                                : type == at::kHalf && hasHalf;
}

class Convolution : public Layer {
public:
    Convolution(Stack arguments, const Target& target)
        : Layer(arguments[0].toTensor())
        , m_arguments(std::move(arguments))
        , m_geometry(Geometry::of(std::span(m_arguments).subspan(2)))
        , m_type(m_arguments[0].toTensor().scalar_type())
        , m_isMixed(target.reduced && m_type == at::kFloat)
    {
        if (m_isMixed)
            m_type = *target.reduced;
        // In float32 cuDNN is faster with the channels first.
        m_usesTensorCores = target.usesTf32 || at::isReducedFloatingType(m_type);
    }

    c10::IValue run(Stack& operands, const Epilogue& epilogue) override
    {
        at::Tensor input = std::move(operands[0]).toTensor();
        const at::Tensor addend =
            operands.size() > 2 ? std::move(operands[2]).toTensor() : at::Tensor();
        if (m_isMixed)
            input = input.to(m_type);
        const std::vector<int64_t> shape = outputShape(input.sizes());
        const Method method = methodFor(input);
        if (!addend.defined())
            return convolve(method, input, addend, epilogue);
        const bool fits = addend.scalar_type() == m_type && addend.sizes() == shape
            && (method == Method::Plain || addend.is_contiguous(channelsLast));
        return fits && method != Method::Depthwise
            ? convolve(method, input, addend, epilogue)
            : epilogue.apply(convolve(method, input, {}, {}).add(addend));
    }

    /// Runs this and then `next`, without the tensor between them ever leaving the cache. Undefined
    /// unless Moduscope's own kernels can do both.
    at::Tensor runInto(Convolution& next, const at::Tensor& input, const Epilogue& own,
                       const Epilogue& last)
    {
        // Shorter lines leave the product too few rows.
        constexpr int64_t leastWidth = 14;
        const Activation activation(own);
        const at::Tensor& filters = next.m_arguments[0].toTensor();
        const std::vector<int64_t> between = outputShape(input.sizes());
        if (methodFor(input) != Method::Dense || !activation.needsNoFinish()
            || between[3] < leastWidth || next.m_type != at::kFloat
            || !DepthwiseConvolution::suits(filters, next.m_geometry))
            return {};
        const auto& first = std::get<DenseConvolution>(formFor(Method::Dense, input).own);
        const auto& second =
            std::get<DepthwiseConvolution>(next.formFor(Method::Depthwise, input).own);
        return second.run(first.stream(input, between, filters.size(2), activation), between,
                          at::empty(next.outputShape(between), input.options(), channelsLast),
                          last);
    }

private:
    enum class Method { Plain, OneDnn, Winograd, Dense, Depthwise };

    /// The weights as one method takes them.
    struct Form {
        at::Tensor weight;
        at::Tensor bias;
        std::variant<std::monostate, Winograd, DenseConvolution, DepthwiseConvolution> own;
    };

    std::vector<int64_t> outputShape(at::IntArrayRef input) const
    {
        return m_geometry.outputShape(input, m_arguments[0].toTensor());
    }

    Method methodFor(const at::Tensor& input) const
    {
        const at::Tensor& weight = m_arguments[0].toTensor();
        if (!input.is_cpu() || input.scalar_type() != m_type || !oneDnnTakes(m_type))
            return Method::Plain;
        return m_type != at::kFloat                           ? Method::OneDnn
            : Winograd::suits(input, weight, m_geometry)      ? Method::Winograd
            : DenseConvolution::suits(weight, m_geometry)     ? Method::Dense
            : DepthwiseConvolution::suits(weight, m_geometry) ? Method::Depthwise
                                                              : Method::OneDnn;
    }

    /// Made on first use, since the best method and layout depend on the input.
    const Form& formFor(Method method, const at::Tensor& input)
    {
        const std::scoped_lock lock(m_mutex);
        if (const auto known = m_forms.find(method); known != m_forms.end())
            return known->second;
        const auto [folded, offsets] = foldedWeights(m_arguments);
        const at::Tensor weight = folded.to(m_type);
        Form made{.bias = offsets.to(m_type)};
        switch (method) {
        case Method::Plain:
            made.weight = m_usesTensorCores ? weight.contiguous(channelsLast) : weight;
            break;
        case Method::OneDnn:
            made.weight = callBoxed(findOperator("mkldnn::_reorder_convolution_weight").value(),
                                    {weight, m_geometry.padding, m_geometry.stride,
                                     m_geometry.dilation, m_geometry.groups, input.sizes().vec()});
            break;
        case Method::Winograd:
            made.own.emplace<Winograd>(weight);
            break;
        case Method::Dense:
            made.own.emplace<DenseConvolution>(weight, made.bias, m_geometry);
            break;
        case Method::Depthwise:
            made.own.emplace<DepthwiseConvolution>(weight, made.bias, m_geometry);
        }
        return m_forms.emplace(method, std::move(made)).first->second;
    }

    /// `addend` is undefined or of the result's shape, and is overwritten if nothing else holds it.
    at::Tensor convolve(Method method, at::Tensor input, const at::Tensor& addend,
                        const Epilogue& epilogue)
    {
        const Form& form = formFor(method, input);
        const std::vector<int64_t> shape = outputShape(input.sizes());
        const auto newOutput = [&] { return at::empty(shape, input.options(), channelsLast); };
        if (method == Method::Dense)
            return std::get<DenseConvolution>(form.own).run(
                input, addend.defined() && isOwned(addend) ? addend : newOutput(), addend,
                epilogue);
        if (method != Method::Plain || m_usesTensorCores)
            input = input.contiguous(channelsLast);
        if (method == Method::Depthwise)
            return std::get<DepthwiseConvolution>(form.own).run(linesOf(input), input.sizes(),
                                                                newOutput(), epilogue);
        if (method == Method::OneDnn && !addend.defined())
            return pointwise(input, form, epilogue);

        const bool rectifies = epilogue.name == "relu";
        at::Tensor output;
        if (method == Method::Winograd)
            output = std::get<Winograd>(form.own).run(input, form.bias, addend, rectifies);
        else if (method == Method::OneDnn)
            output = summed(input, isOwned(addend) ? addend : addend.clone(), form, rectifies);
        else if (rectifies)
            output = rectifiedByCudnn(input, addend, form);
        if (output.defined())
            return rectifies ? output : epilogue.apply(std::move(output));
        output = at::conv2d(input, form.weight, form.bias, m_geometry.stride, m_geometry.padding,
                            m_geometry.dilation, m_geometry.groups);
        return epilogue.apply(addend.defined() ? output.add(addend) : std::move(output));
    }

    /// Undefined where cuDNN has no such kernel, which shows only by trying.
    at::Tensor rectifiedByCudnn(const at::Tensor& input, const at::Tensor& addend, const Form& form)
    {
        // For groups PyTorch's own kernels are the faster.
        if (input.is_cpu() || !m_cudnnFuses || m_geometry.groups != 1
            || input.scalar_type() != m_type)
            return {};
        try {
            return addend.defined()
                ? at::cudnn_convolution_add_relu(input, form.weight, addend, 1, form.bias,
                                                 m_geometry.stride, m_geometry.padding,
                                                 m_geometry.dilation, m_geometry.groups)
                : at::cudnn_convolution_relu(input, form.weight, form.bias, m_geometry.stride,
                                             m_geometry.padding, m_geometry.dilation,
                                             m_geometry.groups);
        } catch (const c10::OutOfMemoryError&) {
            throw;
        } catch (const c10::Error&) {
            m_cudnnFuses = false;
            return {};
        }
    }

    at::Tensor pointwise(const at::Tensor& input, const Form& form, const Epilogue& epilogue) const
    {
        static const auto handle = findOperator("mkldnn::_convolution_pointwise").value();
        return callBoxed(handle,
                         {input, form.weight, form.bias, m_geometry.padding, m_geometry.stride,
                          m_geometry.dilation, m_geometry.groups, epilogue.name,
                          epilogue.scalarList(), epilogue.algorithm});
    }

    at::Tensor summed(const at::Tensor& input, const at::Tensor& target, const Form& form,
                      bool rectifies) const
    {
        static const auto handle =
            findOperator("mkldnn::_convolution_pointwise_", "binary").value();
        return callBoxed(handle,
                         {target, input, form.weight, form.bias, m_geometry.padding,
                          m_geometry.stride, m_geometry.dilation, m_geometry.groups, "add",
                          c10::IValue(), rectifies ? c10::IValue("relu") : c10::IValue(),
                          c10::List<std::optional<at::Scalar>>(), c10::IValue()});
    }

    Stack m_arguments;
    Geometry m_geometry;
    at::ScalarType m_type;
    bool m_isMixed;
    bool m_usesTensorCores = false;
    std::atomic<bool> m_cudnnFuses = true;
    std::mutex m_mutex;
    std::map<Method, Form> m_forms;
};

} // namespace

Kernel prepareConvolution(const Target& target)
{
    return [target](Stack& stack) {
        stack = {
            c10::IValue::make_capsule(c10::make_intrusive<Convolution>(std::move(stack), target))};
    };
}

Kernel runTwoConvolutions(LayerCall first, LayerCall second)
{
    return [first = std::move(first), second = std::move(second)](Stack& stack) {
        at::Tensor output = objectIn<Convolution>(stack[1]).runInto(
            objectIn<Convolution>(stack[2]), stack[0].toTensor(), first.epilogue, second.epilogue);
        if (output.defined()) {
            stack = {std::move(output)};
            return;
        }
        c10::IValue later = std::move(stack[2]);
        stack.pop_back();
        first(stack);
        stack.push_back(std::move(later));
        second(stack);
    };
}

std::pair<at::Tensor, at::Tensor> foldedWeights(const Stack& arguments)
{
    const at::Tensor& weight = arguments[0].toTensor();
    const auto exact = c10::promoteTypes(weight.scalar_type(), at::kFloat);
    const auto vector = [&](size_t i, double neutral) {
        return arguments[i].isNone() ? weight.new_full({weight.size(0)}, neutral, exact)
                                     : arguments[i].toTensor().to(exact);
    };
    if (arguments.size() <= 6)
        return {weight, vector(1, 0)};
    const at::Tensor scale = vector(6, 1).div(vector(9, 1).add(arguments[10].toScalar()).sqrt());
    return {weight.mul(scale.view({-1, 1, 1, 1})),
            vector(1, 0).sub(vector(8, 0)).mul(scale).add(vector(7, 0))};
}

} // namespace moduscope::ir
