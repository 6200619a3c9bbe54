#include "model/core/error.h"
#include "model/transforms/registry.h"

#include <ATen/core/Tensor.h>

#include <cmath>

namespace moduscope {
namespace {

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
        value = Tensor(value.torch().mul(factor));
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
