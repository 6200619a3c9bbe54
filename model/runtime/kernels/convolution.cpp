#include "model/runtime/kernels/layers.h"
#include "model/runtime/kernels/winograd.h"

#include <ATen/ops/conv2d.h>

#include <ATen/ops/cudnn_convolution_add_relu.h>
#include <ATen/ops/cudnn_convolution_relu.h>
#include <mutex>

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
        , m_stride(pairIn(m_arguments[2]))
        , m_padding(pairIn(m_arguments[3]))
        , m_dilation(pairIn(m_arguments[4]))
        , m_groups(m_arguments[5].toInt())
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
        const at::Tensor addend =
            operands.size() > 2 ? std::move(operands[2]).toTensor() : at::Tensor();
        return convolve(std::move(operands[0]).toTensor(), addend, epilogue);
    }

    /// `addend` may be undefined, and is overwritten if nothing else holds it.
    at::Tensor convolve(at::Tensor input, const at::Tensor& addend, const Epilogue& epilogue)
    {
        if (input.dim() != 4)
            fail("a convolution got a tensor without a batch axis");
        if (m_isMixed)
            input = input.to(m_type);
        const bool usesOneDnn =
            input.is_cpu() && input.scalar_type() == m_type && oneDnnTakes(m_type);
        if (usesOneDnn || m_usesTensorCores)
            input = input.contiguous(channelsLast);
        const Form& form = formFor(input, usesOneDnn);
        if (input.size(1) != m_arguments[0].toTensor().size(1) * m_groups)
            fail("a convolution got the wrong number of channels");

        const bool isPlainOrRelu = epilogue.name == "none" || epilogue.name == "relu";
        const bool addendFits = addend.defined() && addend.scalar_type() == m_type
            && addend.sizes() == outputShape(input) && addend.is_contiguous(channelsLast);
        at::Tensor output;
        if (form.winograd) {
            const bool fuses = isPlainOrRelu && (addendFits || !addend.defined());
            output = form.winograd->run(input, form.bias, fuses ? addend : at::Tensor(),
                                        fuses && epilogue.name == "relu");
            if (fuses)
                return output;
        } else if (!usesOneDnn) {
            if (at::Tensor whole =
                    epilogue.name == "relu" ? rectifiedByCudnn(input, addend, form) : at::Tensor();
                whole.defined())
                return whole;
            output = at::conv2d(input, form.weight, form.bias, m_stride, m_padding, m_dilation,
                                m_groups);
        } else if (!addend.defined()) {
            return pointwise(input, form, epilogue);
        } else if (addendFits && isPlainOrRelu) {
            return summed(input, isOwned(addend) ? addend : addend.clone(), form,
                          epilogue.name == "relu");
        } else {
            output = pointwise(input, form, {});
        }
        return epilogue.apply(addend.defined() ? output.add(addend) : output);
    }

private:
    /// The weights as one kind of kernel takes them.
    struct Form {
        at::Tensor weight;
        at::Tensor bias;
        std::optional<Winograd> winograd;
    };

    std::vector<int64_t> outputShape(const at::Tensor& input) const
    {
        return convolvedShape(input, m_arguments[0].toTensor(), m_stride, m_padding, m_dilation);
    }

    /// Made on first use, since the best layout depends on the input.
    const Form& formFor(const at::Tensor& input, bool usesOneDnn)
    {
        const std::vector<int64_t> ones = {1, 1};
        const bool usesWinograd = usesOneDnn && m_groups == 1 && m_stride == ones
            && m_padding == ones && m_dilation == ones
            && Winograd::suits(input, m_arguments[0].toTensor());
        const std::scoped_lock lock(m_mutex);
        std::optional<Form>& form = m_forms.at(usesWinograd ? 2 : usesOneDnn ? 1 : 0);
        if (form)
            return *form;
        const auto [weight, bias] = foldedWeights(m_arguments);
        Form made{weight.to(m_type), bias.to(m_type)};
        if (usesWinograd) {
            made.winograd.emplace(std::exchange(made.weight, {}));
        } else if (usesOneDnn) {
            made.weight = callBoxed(
                findOperator("mkldnn::_reorder_convolution_weight").value(),
                {made.weight, m_padding, m_stride, m_dilation, m_groups, input.sizes().vec()});
        } else if (m_usesTensorCores) {
            made.weight = made.weight.contiguous(channelsLast);
        }
        return form.emplace(std::move(made));
    }

    /// Undefined where cuDNN has no such kernel, which shows only by trying.
    at::Tensor rectifiedByCudnn(const at::Tensor& input, const at::Tensor& addend, const Form& form)
    {
        const bool addendFits = !addend.defined()
            || (addend.scalar_type() == m_type && addend.sizes() == outputShape(input));
        // For groups PyTorch's own kernels are the faster.
        if (input.is_cpu() || !m_cudnnFuses || m_groups != 1 || input.scalar_type() != m_type
            || !addendFits)
            return {};
        try {
            return addend.defined()
                ? at::cudnn_convolution_add_relu(input, form.weight, addend, 1, form.bias, m_stride,
                                                 m_padding, m_dilation, m_groups)
                : at::cudnn_convolution_relu(input, form.weight, form.bias, m_stride, m_padding,
                                             m_dilation, m_groups);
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
                         {input, form.weight, form.bias, m_padding, m_stride, m_dilation, m_groups,
                          epilogue.name, epilogue.scalarList(), epilogue.algorithm});
    }

    at::Tensor summed(const at::Tensor& input, const at::Tensor& target, const Form& form,
                      bool rectifies) const
    {
        static const auto handle =
            findOperator("mkldnn::_convolution_pointwise_", "binary").value();
        return callBoxed(handle,
                         {target, input, form.weight, form.bias, m_padding, m_stride, m_dilation,
                          m_groups, "add", c10::IValue(),
                          rectifies ? c10::IValue("relu") : c10::IValue(),
                          c10::List<std::optional<at::Scalar>>(), c10::IValue()});
    }

    Stack m_arguments;
    std::vector<int64_t> m_stride;
    std::vector<int64_t> m_padding;
    std::vector<int64_t> m_dilation;
    int64_t m_groups;
    at::ScalarType m_type;
    bool m_isMixed;
    bool m_usesTensorCores = false;
    std::atomic<bool> m_cudnnFuses = true;
    std::mutex m_mutex;
    std::array<std::optional<Form>, 3> m_forms;
};

} // namespace

Kernel prepareConvolution(const Target& target)
{
    return [target](Stack& stack) {
        stack = {
            c10::IValue::make_capsule(c10::make_intrusive<Convolution>(std::move(stack), target))};
    };
}

std::vector<int64_t> pairIn(const c10::IValue& list)
{
    std::vector<int64_t> sizes = list.toIntVector();
    sizes.resize(2, sizes.at(0));
    return sizes;
}

std::vector<int64_t> convolvedShape(const at::Tensor& input, const at::Tensor& weight,
                                    at::IntArrayRef stride, at::IntArrayRef padding,
                                    at::IntArrayRef dilation)
{
    std::vector<int64_t> shape = {input.size(0), weight.size(0)};
    for (const int axis : {0, 1}) {
        const int64_t reach = dilation[axis] * (weight.size(2 + axis) - 1) + 1;
        shape.push_back((input.size(2 + axis) + 2 * padding[axis] - reach) / stride[axis] + 1);
    }
    return shape;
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
