#include "model/core/statistics.h"
#include "model/transforms/formula.h"
#include "model/transforms/registry.h"
#include "model/transforms/value_edit.h"

namespace moduscope {
namespace {

void applyFormula(Edit& edit)
{
    const std::string& text = edit.option<std::string>("formula");
    const Formula formula = inContext(concat("the formula ", inQuotes(shortened(text, 80))),
                                      [&] { return parseFormula(text); });
    const std::vector<TensorId> picked = tensorsNamedByOption(edit);
    const Network before = edit.network;
    replaceValues(edit, picked,
                  [&](const at::Tensor& w, TensorId) { return w.numel() == 0 ? w : formula(w); });

    Strings spoilt;
    const auto faults = [](const Network& network, TensorId id) {
        const Statistics statistics = statisticsOf(network.tensor(id).value);
        return statistics.nans + statistics.infinities;
    };
    for (const TensorId id : picked) {
        if (const int64_t now = faults(edit.network, id); now > 0 && now > faults(before, id))
            spoilt.push_back(before.outline().namesOf(id).front());
    }
    if (!spoilt.empty())
        edit.warnings.push_back(
            concat("The formula gave NaN or infinity in ", abridged(spoilt, 3), '.'));
    edit.summary = concat("Applied the formula to ", counted(std::ssize(picked), "tensor"), '.');
}

} // namespace

Transform expressionTransform()
{
    return {
        .name = "expression",
        .title = "Apply a formula",
        .help = "Replaces one tensor w of each selected module by a formula of it, in Python's "
                "arithmetic with functions such as abs, clamp, where, mean, std and quantile.",
        .options = {{"formula", "Formula", std::string("w * (abs(w) > 0.01)"), /*required=*/true},
                    {"tensor", "Tensor (* for all)", std::string("weight")}},
        .apply = applyFormula,
        .needsFloatWeights = true};
}

} // namespace moduscope
