#include "model/runtime/kernels/layers.h"

#include "model/runtime/kernels/product.h"
#include "model/runtime/kernels/vectors.h"

#include <ATen/ops/linear.h>

#include <mutex>

namespace moduscope::ir {
namespace {

/// On AMD's processors MKL keeps to AVX2, at under half the speed that oneDNN has with AVX-512.
bool prefersMkl()
{
#ifdef __x86_64__
    static const bool isIntel = __builtin_cpu_is("intel") != 0;
    return isIntel;
#else
    return false;
#endif
}

const std::optional<c10::OperatorHandle>& libraryPacking()
{
    static const auto handle = findOperator(prefersMkl() ? "mkl::_mkl_reorder_linear_weight"
                                                         : "mkldnn::_reorder_linear_weight");
    return handle;
}

class Linear : public Layer {
public:
    Linear(const at::Tensor& weight, const std::optional<at::Tensor>& bias, const Target& target)
        : Layer(weight)
        , m_weight(weight)
        , m_bias(bias)
        , m_widens(!target.reduced)
    {
        if (target.reduced && weight.scalar_type() == at::kFloat) {
            m_weight = weight.to(*target.reduced);
            if (bias)
                m_bias = bias->to(*target.reduced);
        }
        m_mayPack = target.packsWeights && weight.is_cpu() && weight.dim() == 2
            && (m_weight.scalar_type() == at::kFloat || (m_widens && isSlowOnCpu(weight)));
        if (m_mayPack && bias)
            m_wideBias = bias->to(at::kFloat);
    }

    c10::IValue run(Stack& operands, const Epilogue& epilogue) override
    {
        const at::Tensor input = std::move(operands[0]).toTensor();
        if (const auto product = packedProductFor(input)) {
            return input.scalar_type() == at::kFloat
                ? (this->*product)(input, epilogue)
                : epilogue.apply((this->*product)(input.to(at::kFloat), {}).to(input.dtype()));
        }
        static const Kernel plain = [](Stack& stack) {
            stack = {at::linear(stack[0].toTensor(), stack[1].toTensor(),
                                stack[2].toOptional<at::Tensor>())};
        };
        static const Kernel widening = inFloat32WhereSlow(plain);
        Stack stack = {input, m_weight, m_bias};
        (m_widens ? widening : plain)(stack);
        return epilogue.apply(std::move(stack[0]).toTensor());
    }

private:
    /// Takes and gives float32.
    using PackedProduct = at::Tensor (Linear::*)(const at::Tensor&, const Epilogue&);

    /// Null where the weight is best used as it is.
    PackedProduct packedProductFor(const at::Tensor& input) const
    {
        if (!m_mayPack || input.dtype() != m_weight.dtype() || input.dim() < 2 || input.numel() == 0
            || input.size(-1) != m_weight.size(1))
            return nullptr;
        if (PackedWeights::suits(m_weight) && (!m_bias || m_bias->dim() == 1))
            return &Linear::ownProduct;
        // MKL's packed form takes some megabytes however small the weight is.
        constexpr int64_t smallestPacked = 1 << 16;
        // With nothing wider than AVX2, MKL is a sixth faster than oneDNN once many rows share its
        // packing.
        constexpr int64_t manyRows = 256;
        const bool isFasterUnpacked = !prefersMkl() && !hasWideVectors()
            && m_weight.scalar_type() == at::kFloat && input.numel() >= manyRows * input.size(-1);
        return libraryPacking() && m_weight.numel() >= smallestPacked && !isFasterUnpacked
            ? &Linear::libraryProduct
            : nullptr;
    }

    at::Tensor ownProduct(const at::Tensor& input, const Epilogue& epilogue)
    {
        std::call_once(m_ownPacking,
                       [&] { m_own.emplace(m_weight, m_wideBias.value_or(at::Tensor())); });
        const at::Tensor rows = input.contiguous();
        const int64_t depth = rows.size(-1);
        std::vector<int64_t> shape = rows.sizes().vec();
        shape.back() = m_weight.size(0);
        at::Tensor output = rows.new_empty(shape);
        const Rows left({rows.const_data_ptr<float>(), depth}, rows.numel() / depth, depth);
        const Activation activation(epilogue);
        m_own.value().fill(left, 0, left.count, output.mutable_data_ptr<float>(), nullptr,
                           activation);
        return activation.finish(std::move(output));
    }

    at::Tensor libraryProduct(const at::Tensor& input, const Epilogue& epilogue)
    {
        static const auto handle =
            findOperator(prefersMkl() ? "mkl::_mkl_linear" : "mkldnn::_linear_pointwise").value();
        std::call_once(m_libraryPacking, [&] {
            constexpr int64_t usualRows = 512;
            m_packed = callBoxed(libraryPacking().value(),
                                 {m_weight.to(at::kFloat).contiguous(), usualRows});
        });
        if (!prefersMkl()) {
            return callBoxed(handle,
                             {input, m_packed, m_wideBias, epilogue.name, epilogue.scalarList(),
                              epilogue.algorithm});
        }
        // A packed right-hand matrix suits any number of rows, so it is told the present one. Of
        // the plain weight only the shape and the dtype are then read.
        const at::Tensor plain = m_weight.scalar_type() == at::kFloat
            ? m_weight
            : input.new_empty({1}).expand(m_weight.sizes());
        return epilogue.apply(callBoxed(
            handle, {input, m_packed, plain, m_wideBias, input.numel() / input.size(-1)}));
    }

    at::Tensor m_weight;
    std::optional<at::Tensor> m_bias;
    /// See inFloat32WhereSlow(). Under autocast that would be undone.
    bool m_widens;
    bool m_mayPack = false;
    /// In float32, like the packed weights.
    std::optional<at::Tensor> m_wideBias;
    std::once_flag m_ownPacking;
    std::optional<PackedWeights> m_own;
    /// For MKL or oneDNN, which otherwise pack the weight in every call.
    std::once_flag m_libraryPacking;
    at::Tensor m_packed;
};

} // namespace

std::optional<c10::OperatorHandle> findOperator(const char* name, const char* overload)
{
    return c10::Dispatcher::singleton().findSchema({name, overload});
}

at::Tensor callBoxed(const c10::OperatorHandle& handle, Stack arguments)
{
    handle.callBoxed(arguments);
    return std::move(arguments.front()).toTensor();
}

Kernel prepareLinear(const Target& target, bool hasInputsFirst)
{
    return [target, hasInputsFirst](Stack& stack) {
        const at::Tensor& weight = stack[0].toTensor();
        stack = {c10::IValue::make_capsule(c10::make_intrusive<Linear>(
            hasInputsFirst ? weight.t() : weight, stack[1].toOptional<at::Tensor>(), target))};
    };
}

void LayerCall::operator()(Stack& stack) const
{
    stack = {objectIn<Layer>(stack[1]).run(stack, epilogue)};
}

} // namespace moduscope::ir
