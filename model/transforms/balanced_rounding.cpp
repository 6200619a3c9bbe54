#include "model/transforms/balanced_rounding.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/ones_like.h>

namespace moduscope {
namespace {

/// Moves some of `rounded` to their other neighbour, until along the last axis the errors times
/// `factors` add up to about 0. Those go first that do most for the least further error.
at::Tensor balanced(const at::Tensor& rounded, const at::Tensor& exact, const at::Tensor& factors)
{
    const at::Tensor errors = rounded.sub(exact);
    const at::Tensor effects = errors.mul(factors);
    const at::Tensor excess = effects.sum(-1, /*keepdim=*/true);
    const at::Tensor helps = effects.mul(excess).gt(0);
    const at::Tensor gains = factors.abs().mul(helps);
    const at::Tensor prices =
        errors.abs().mul(-2).add(1).div(gains).masked_fill(helps.logical_not(), INFINITY);
    const at::Tensor order = prices.argsort(/*stable=*/true, -1);
    const at::Tensor sorted = gains.gather(-1, order);
    const at::Tensor isNeeded = sorted.cumsum(-1).sub(sorted, 0.5).lt(excess.abs());
    return rounded.sub(errors.sign().mul(helps.scatter(-1, order, isNeeded).logical_and(helps)));
}

} // namespace

at::Tensor roundedInBalance(const at::Tensor& weight, const at::Tensor& meanInput)
{
    const at::Tensor exact = weight.reshape({weight.size(0), weight.size(1), -1});
    const at::Tensor byGroup = meanInput.view({-1, exact.size(1), 1});
    const int64_t outputsPerGroup = exact.size(0) / byGroup.size(0);
    const at::Tensor rounded = exact.round().contiguous();
    // In parts, since sorting takes many times the memory of what it sorts.
    constexpr int64_t partSize = 1 << 18;
    const int64_t rows = std::max<int64_t>(1, partSize / exact[0].numel());
    for (int64_t first = 0; first < exact.size(0); first += rows) {
        const at::Tensor wanted = exact.slice(0, first, first + rows);
        const at::Tensor part = rounded.slice(0, first, first + rows);
        if (exact.size(2) > 1)
            part.copy_(balanced(part, wanted, at::ones_like(part)));
        const at::Tensor groups =
            at::arange(first, first + part.size(0)).floor_divide(outputsPerGroup);
        const at::Tensor means = byGroup.index_select(0, groups).expand_as(part);
        part.copy_(balanced(part.flatten(1), wanted.flatten(1), means.flatten(1)).view_as(part));
    }
    return rounded.view(weight.sizes());
}

} // namespace moduscope
