#include "model/core/error.h"
#include "model/transforms/registry.h"

#include <ATen/core/Tensor.h>

#include <cmath>

namespace moduscope {
namespace {

Tensor scaled(const Tensor& value, double factor)
{
    const at::Tensor& old = value.torch();
    if (old.scalar_type() == at::kFloat4_e2m1fn_x2)
        fail("4-bit tensors cannot be scaled");
    // There is no arithmetic on FP8.
    const bool isFp8 = at::isFloat8Type(old.scalar_type());
    return Tensor(isFp8 ? old.to(at::kFloat).mul(factor).to(old.scalar_type()) : old.mul(factor));
}

void scale(Edit& edit)
{
    const double factor = edit.option<double>("factor");
    if (!std::isfinite(factor))
        fail("'factor' must be finite");
    const Glob pattern(edit.option<std::string>("tensor"));
    const auto& names = edit.network.outline().tensorNames();

    Strings present;
    const std::vector<TensorId> picked = edit.tensors([&](size_t name) {
        if (!edit.network.tensor(names[name].tensor).value.isDifferentiable())
            return false;
        const std::string own(lastComponent(names[name].name));
        if (std::ranges::count(present, own) == 0)
            present.push_back(own);
        // "param:fc.bias" has said which tensor it means, so the default does not apply.
        return pattern.matches(own)
            || (edit.selection.namedTensors[name] && !edit.step.options.contains("tensor"));
    });
    if (picked.empty()) {
        fail(inQuotes(edit.step.select), " has no floating-point tensor named ",
             inQuotes(pattern.text()), present.empty() ? "" : "; it has " + abridged(present, 8));
    }

    for (const TensorId id : picked) {
        Tensor& value = edit.network.tensor(id).value;
        value = edit.network.origin().reading([&] { return scaled(value, factor); });
    }
    edit.summary = concat("Scaled ", counted(std::ssize(picked), "tensor"), " by ", factor, '.');
}

} // namespace

Transform scaleTransform()
{
    return {"scale",
            "Scale weights",
            "Multiplies one tensor of each selected module by a factor.",
            {{"factor", "Factor", 0.5, /*required=*/true},
             {"tensor", "Tensor (* for all)", std::string("weight")}},
            scale};
}

} // namespace moduscope
