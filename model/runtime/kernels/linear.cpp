#include "model/runtime/kernels/layers.h"

#include "model/runtime/kernels/vectors.h"

#include <ATen/ops/linear.h>

namespace moduscope::ir {
namespace {

struct Linear : Layer {
    using Layer::Layer;
    c10::IValue run(Stack& operands, const Epilogue& epilogue) override;

    at::Tensor weight;
    std::optional<at::Tensor> bias;
    /// For MKL or oneDNN, which otherwise pack the weight in every call. May be undefined.
    at::Tensor packed;
    /// In float32, like `packed`.
    std::optional<at::Tensor> wideBias;
    /// See inFloat32WhereSlow(). Under autocast that would be undone.
    bool widens = true;
};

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

/// With nothing wider than AVX2, MKL is a sixth faster than oneDNN once many rows share its
/// packing.
bool isFasterUnpacked(const at::Tensor& input, const Linear& layer)
{
    constexpr int64_t manyRows = 256;
    return !prefersMkl() && !hasWideVectors() && layer.weight.scalar_type() == at::kFloat
        && input.numel() >= manyRows * layer.weight.size(1);
}

at::Tensor packedProduct(const at::Tensor& input, const Linear& layer, const Epilogue& epilogue)
{
    static const auto multiply =
        findOperator(prefersMkl() ? "mkl::_mkl_linear" : "mkldnn::_linear_pointwise").value();
    if (!prefersMkl()) {
        return callBoxed(multiply,
                         {input, layer.packed, layer.wideBias, epilogue.name, epilogue.scalarList(),
                          epilogue.algorithm});
    }
    // A packed right-hand matrix suits any number of rows, so it is told the present one. Of the
    // plain weight only the shape and the dtype are then read.
    const at::Tensor plain = layer.weight.scalar_type() == at::kFloat
        ? layer.weight
        : input.new_empty({1}).expand(layer.weight.sizes());
    return epilogue.apply(callBoxed(
        multiply, {input, layer.packed, plain, layer.wideBias, input.numel() / input.size(-1)}));
}

c10::IValue Linear::run(Stack& operands, const Epilogue& epilogue)
{
    const at::Tensor input = std::move(operands[0]).toTensor();
    if (packed.defined() && !isFasterUnpacked(input, *this) && input.dtype() == weight.dtype()
        && input.dim() >= 2 && input.numel() > 0 && input.size(-1) == weight.size(1)) {
        return input.scalar_type() == at::kFloat
            ? packedProduct(input, *this, epilogue)
            : epilogue.apply(packedProduct(input.to(at::kFloat), *this, {}).to(input.dtype()));
    }
    static const Kernel plain = [](Stack& stack) {
        stack = {at::linear(stack[0].toTensor(), stack[1].toTensor(),
                            stack[2].toOptional<at::Tensor>())};
    };
    static const Kernel widening = inFloat32WhereSlow(plain);
    Stack stack = {input, weight, bias};
    (widens ? widening : plain)(stack);
    return epilogue.apply(std::move(stack[0]).toTensor());
}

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
        // MKL's packed form takes some megabytes however small the weight is.
        constexpr int64_t smallestPacked = 1 << 16;
        constexpr int64_t usualRows = 512;
        static const auto pack = findOperator(prefersMkl() ? "mkl::_mkl_reorder_linear_weight"
                                                           : "mkldnn::_reorder_linear_weight");
        if (hasInputsFirst)
            stack[0] = stack[0].toTensor().t();
        auto layer = c10::make_intrusive<Linear>(stack[0].toTensor());
        layer->weight = stack[0].toTensor();
        layer->bias = stack[1].toOptional<at::Tensor>();
        at::Tensor& weight = layer->weight;
        if (target.reduced && weight.scalar_type() == at::kFloat) {
            weight = weight.to(*target.reduced);
            if (layer->bias)
                layer->bias = layer->bias->to(*target.reduced);
        }
        const bool suits =
            weight.scalar_type() == at::kFloat || (isSlowOnCpu(weight) && !target.reduced);
        if (pack && target.packsWeights && weight.is_cpu() && suits && weight.dim() == 2
            && weight.numel() >= smallestPacked) {
            layer->packed = callBoxed(*pack, {weight.to(at::kFloat).contiguous(), usualRows});
            layer->wideBias =
                layer->bias ? std::optional(layer->bias->to(at::kFloat)) : std::nullopt;
        }
        layer->widens = !target.reduced;
        stack = {c10::IValue::make_capsule(std::move(layer))};
    };
}

Kernel runLayer(Epilogue epilogue)
{
    return [epilogue = std::move(epilogue)](Stack& stack) {
        stack = {objectIn<Layer>(stack[1]).run(stack, epilogue)};
    };
}

} // namespace moduscope::ir
