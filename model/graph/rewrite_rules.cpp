#include "model/graph/rewrite_rules.h"

#include "model/core/torch_types.h"
#include "model/graph/traits.h"

#include <algorithm>
#include <cmath>

namespace moduscope {

bool keepsZero(std::string_view op, std::string_view argument)
{
    if (op == "mul" || hasTrait(op, Trait::MatrixProduct))
        return true;
    if (hasTrait(op, Trait::Linear) || hasTrait(op, Trait::Convolution))
        return argument == "weight";
    return argument == "self" && (hasTrait(op, Trait::Reshape) || hasTrait(op, Trait::Copy));
}

double fittedConstant(std::string_view op, double value, at::ScalarType dtype)
{
    const bool isStored = hasTrait(op, Trait::Fills) || hasTrait(op, Trait::Clamp);
    if (!at::isReducedFloatingType(dtype) || !std::isfinite(value)
        || (!isStored && std::abs(value) < 1e38))
        return value;
    const double largest = dtype == at::kHalf ? double(std::numeric_limits<at::Half>::max())
                                              : double(std::numeric_limits<at::BFloat16>::max());
    return std::clamp(value, -largest, largest);
}

void updateListing(Listing& listing, const Rewrite& rewrite)
{
    for (const GraphEdit& edit : rewrite.edits) {
        std::string op = edit.snippet.calls.empty() ? "alias" : edit.snippet.calls.back().op;
        if (op.ends_with('_'))
            op.pop_back();
        listing.replacements[edit.site] = std::move(op);
    }
    for (const auto& [operand, snippet] : rewrite.operands) {
        for (const auto& call : snippet.calls)
            listing.hasRoundingEdits |= hasTrait(call.op, Trait::Rounds);
    }
    for (const auto& [site, size] : rewrite.sizes) {
        if (const std::tuple place(site, size.argument, size.element);
            listing.resized.contains(place))
            listing.resized[place].is = size.counts.second;
        else if (size.counts.first != -1)
            listing.resized[place] = {size.length, size.counts.first, size.counts.second};
        for (Setting& setting : listing.sites[site].settings) {
            if (setting.name == size.argument && size.length == 0)
                setting.value = concat(size.value);
        }
    }
    for (const auto& [path, training] : rewrite.modes) {
        (training ? listing.trainingModules : listing.evalModules).insert(path);
        (training ? listing.evalModules : listing.trainingModules).erase(path);
    }
    if (!rewrite.widensInputs())
        return;
    for (InputSpec& input : listing.inputs) {
        if (input.dtype.empty() || !at::isReducedFloatingType(dtypeNamed(input.dtype)))
            continue;
        input.dtype = rewrite.cast->dtype;
        if (input.example.defined())
            input.example = Tensor(input.example.torch().to(at::kFloat));
    }
}

} // namespace moduscope
