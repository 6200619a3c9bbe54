#include "model/runtime/kernels/layers.h"

#include <c10/core/GradMode.h>

#include <algorithm>

namespace moduscope::ir {

bool isSlowOnCpu(const at::Tensor& operand)
{
    const auto isSupported = [](const char* question) {
        const std::optional<c10::OperatorHandle> handle = findOperator(question);
        Stack answer;
        if (handle)
            handle->callBoxed(answer);
        return handle && answer.at(0).toBool();
    };
    static const bool hasBFloat16 = isSupported("mkldnn::_is_mkldnn_bf16_supported");
    static const bool hasFloat16 = isSupported("mkldnn::_is_mkldnn_fp16_supported");
    constexpr int64_t smallest = 1 << 16;
    return operand.defined() && operand.is_cpu() && operand.numel() >= smallest
        && ((operand.scalar_type() == at::kBFloat16 && !hasBFloat16)
            || (operand.scalar_type() == at::kHalf && !hasFloat16));
}

Kernel inFloat32WhereSlow(Kernel plain)
{
    return [plain = std::move(plain)](Stack& stack) {
        const auto slow = std::ranges::find_if(stack, [](const c10::IValue& value) {
            return value.isTensor() && isSlowOnCpu(value.toTensor());
        });
        // Autograd would keep the copies. With operands of two types the operator must fail.
        if (slow == stack.end() || c10::GradMode::is_enabled()
            || stack[0].toTensor().dtype() != stack[1].toTensor().dtype()) {
            plain(stack);
            return;
        }
        const at::ScalarType narrow = slow->toTensor().scalar_type();
        for (c10::IValue& value : stack) {
            if (value.isTensor() && value.toTensor().defined()
                && value.toTensor().scalar_type() == narrow)
                value = value.toTensor().to(at::kFloat);
        }
        plain(stack);
        stack[0] = stack[0].toTensor().to(narrow);
    };
}

} // namespace moduscope::ir
