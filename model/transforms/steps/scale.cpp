#include "model/transforms/registry.h"
#include "model/transforms/value_edit.h"

namespace moduscope {
namespace {

void scale(Edit& edit)
{
    const double factor = edit.option<double>("factor");
    if (!std::isfinite(factor))
        fail("'factor' must be finite");
    const std::vector<TensorId> picked = tensorsNamedByOption(edit);
    replaceValues(edit, picked,
                  [&](const at::Tensor& values, TensorId) { return values.mul(factor); });
    edit.summary = concat("Scaled ", counted(std::ssize(picked), "tensor"), " by ", factor, '.');
}

} // namespace

Transform scaleTransform()
{
    return {.name = "scale",
            .title = "Scale weights",
            .help = "Multiplies one tensor of each selected module by a factor.",
            .options = {{"factor", "Factor", 0.5, /*required=*/true},
                        {"tensor", "Tensor (* for all)", std::string("weight")}},
            .apply = scale,
            .needsFloatWeights = true};
}

} // namespace moduscope
