#include "model/analysis/adapters.h"
#include "model/transforms/registry.h"
#include "model/transforms/surgery.h"

#include <ATen/ops/empty_like.h>

namespace moduscope {
namespace {

Tensor mergedWeight(const Network& network, const Adapter& adapter, double alpha)
{
    const at::Tensor& base = network.tensor(adapter.base).value.torch();
    // In 16 bits the small terms would be rounded twice.
    const at::ScalarType wide = base.scalar_type() == at::kDouble ? at::kDouble : at::kFloat;
    const auto matrix = [&](const std::string& name) {
        return network.tensor(name).value.torch().to(wide).flatten(1);
    };
    at::Tensor change =
        matrix(adapter.up).mul(alpha / double(adapter.rank)).matmul(matrix(adapter.down));
    if (base.dim() == 2
        && (change.sizes() != base.sizes()
            || (base.size(0) == base.size(1) && hasInputsFirst(network, adapter.base))))
        change = change.t();
    if (change.numel() != base.numel() || change.size(0) != base.size(0))
        fail("its adapter does not fit the shape ", shapeText(base.sizes().vec()));
    return Tensor(at::empty_like(base).copy_(base.to(wide).add(change.reshape(base.sizes()))));
}

void mergeAdapters(Edit& edit)
{
    Surgery surgery(edit.network);
    const Network& before = surgery.before();
    int64_t count = 0;
    for (const Adapter& adapter : findAdapters(before)) {
        if (!edit.selection.covered[before.outline().findNode(adapter.layer).value()])
            continue;
        edit.progress.throwIfCancelled();
        if (!adapter.alpha && !(edit.option<double>("alpha") > 0))
            fail("the file does not record the alpha of the adapter in ", adapter.layer,
                 "; give PEFT's lora_alpha as 'alpha'");
        TensorEntry entry = before.tensor(adapter.base);
        entry.value = before.origin().reading([&] {
            return inContext(adapter.base, [&] {
                return mergedWeight(before, adapter,
                                    adapter.alpha.value_or(edit.option<double>("alpha")));
            });
        });
        const Strings aliases = before.outline().aliasesOf(adapter.base);
        const auto mergesAlike = [&](const std::string& alias) {
            const std::string layer(parentPath(alias));
            return edit.selection.covered[before.outline().findNode(layer).value()]
                && before.outline().findTensor(joinPath(layer, "lora_B.weight"))
                == before.outline().findTensor(adapter.up);
        };
        if (std::ranges::all_of(aliases, mergesAlike)) {
            edit.network.tensor(before.outline().findTensor(adapter.base).value()) =
                std::move(entry);
        } else {
            edit.warnings.push_back(concat(adapter.base, " was untied from ", abridged(aliases),
                                           ", which had no part in the adapter."));
            surgery.setTensor(adapter.base, std::move(entry));
        }
        surgery.module(adapter.layer).removeChild("lora_A");
        surgery.module(adapter.layer).removeChild("lora_B");
        ++count;
    }
    if (count == 0)
        fail(inQuotes(edit.step.select), " has no layer with an adapter");
    surgery.finish();
    edit.summary =
        concat("Merged ", counted(count, "adapter"), ". The weights keep their frozen state.");
}

} // namespace

Transform mergeLoraTransform()
{
    return {"merge_lora",
            "Merge LoRA adapters",
            "Adds each selected layer's adapter to its weight, and removes the adapter.",
            {{"alpha", "Alpha, where the file has none", 0.0}},
            mergeAdapters};
}

} // namespace moduscope
