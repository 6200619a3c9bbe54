#include "model/core/adapters.h"
#include "model/transforms/registry.h"
#include "model/transforms/surgery.h"

#include <set>

namespace moduscope {
namespace {

void mergeAdapters(Edit& edit)
{
    Surgery surgery(edit.network);
    const Network& before = surgery.before();
    std::set<std::string> merged;
    int64_t count = 0;
    for (const Adapter& adapter : findAdapters(before)) {
        if (!edit.selection.covered[before.outline().findNode(adapter.layer).value()])
            continue;
        edit.progress.throwIfCancelled();
        const std::optional<double> alpha = alphaOf(before, adapter);
        if (!alpha && !(edit.option<double>("alpha") > 0))
            fail("the file does not record the alpha of the adapter in ", adapter.layer,
                 ", and no adapter_config.json lies beside it; give PEFT's lora_alpha as 'alpha'");
        TensorEntry entry = before.tensor(adapter.base);
        entry.value = before.origin().reading([&] {
            return inContext(adapter.base, [&] {
                return mergedWeight(before, adapter, alpha.value_or(edit.option<double>("alpha")));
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
        for (const std::string& name : {adapter.down, adapter.up, adapter.magnitude}) {
            const std::string inLayer =
                name.substr(std::min(name.size(), joinPath(adapter.layer, "x").size() - 1));
            if (!name.empty())
                surgery.module(adapter.layer).removeChild(split(inLayer, '.').front());
            merged.insert(name);
        }
        ++count;
    }
    for (size_t index = 0; index < before.outline().tensorNames().size(); ++index) {
        const std::string& name = before.outline().tensorNames()[index].name;
        if (edit.selection.tensors[index] && concat('.', name).find(".lora_") != name.npos
            && !merged.contains(name))
            fail(name,
                 " cannot be merged: its layer has several adapters, no base weight, or a kind of "
                 "adapter that only PEFT can merge");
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
    return {.name = "merge_lora",
            .title = "Merge LoRA adapters",
            .help = "Adds each selected layer's adapter to its weight, and removes the adapter.",
            .options = {{"alpha", "Alpha, where the file has none", 0.0}},
            .apply = mergeAdapters,
            .needsFloatWeights = true};
}

} // namespace moduscope
