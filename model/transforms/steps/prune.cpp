#include "model/transforms/registry.h"
#include "model/transforms/value_edit.h"

namespace moduscope {
namespace {

void prune(Edit& edit)
{
    const double amount = edit.option<double>("amount");
    if (!(amount >= 0 && amount <= 1))
        fail("'amount' is a share, so it must be from 0 to 1, not ", amount);
    const std::vector<TensorId> picked = weightMatrices(edit);
    int64_t zeros = 0;
    int64_t total = 0;
    replaceValues(edit, picked, [&](const at::Tensor& weight, TensorId) {
        // Rounded, and with ties broken, as in torch.nn.utils.prune.
        const auto count = int64_t(std::nearbyint(amount * double(weight.numel())));
        const at::Tensor values = weight.flatten();
        const at::Tensor pruned =
            values.index_fill(0, std::get<1>(values.abs().topk(count, 0, /*largest=*/false)), 0);
        zeros += pruned.eq(0).sum().item<int64_t>();
        total += pruned.numel();
        return pruned.view(weight.sizes());
    });
    edit.summary =
        concat("Pruned ", counted(std::ssize(picked), "tensor"), ": ", groupedDigits(zeros), " of ",
               counted(total, "value"), " are now 0. Size and speed stay the same.");
}

} // namespace

Transform pruneTransform()
{
    return {.name = "prune",
            .title = "Prune weights",
            .help = "Sets the values of least magnitude in each weight matrix or kernel to 0.",
            .options = {{"amount", "Share, from 0 to 1", 0.5, /*required=*/true}},
            .apply = prune,
            .needsFloatWeights = true};
}

} // namespace moduscope
