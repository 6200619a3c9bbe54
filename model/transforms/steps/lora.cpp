#include "model/core/adapters.h"
#include "model/inspect/weight_norm.h"
#include "model/transforms/registry.h"
#include "model/transforms/surgery.h"
#include "model/transforms/value_edit.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/zeros.h>

namespace moduscope {
namespace {

/// Without classes, an embedding is known only by its name.
bool isEmbedding(const Outline::Node& owner)
{
    const std::string name = lowercase(lastComponent(owner.path));
    if (!owner.module->qualifiedType.empty())
        return owner.module->type().find("Embedding") != std::string_view::npos;
    return name.find("embed") != name.npos || name == "wte" || name == "wpe" || name == "shared";
}

bool takesAdapter(const Network& network, const Outline::TensorName& name)
{
    const Outline::Node& owner = network.outline().nodes()[name.owner];
    const TensorEntry& entry = network.tensor(name.tensor);
    const std::string_view own = lastComponent(name.name);
    const std::string_view type = owner.module->type();
    const int64_t axes = entry.value.torch().dim();
    return (own == "weight" || own == "in_proj_weight") && entry.isParameter() && axes > 1
        && entry.value.torch().is_floating_point() && entry.value.elementCount() > 0
        && name.name.find("lora_") == std::string::npos && !type.ends_with("Norm")
        && !type.starts_with("ConvTranspose") && (axes > 2 || !isEmbedding(owner));
}

/// `weight + scale * up @ down`. Adding to the weight, not to the output, also reaches code that
/// takes the weight without calling its layer, as MultiheadAttention does with `out_proj`.
Snippet adaptedWeight(const Adapter& adapter, const Shape& shape, bool hasInputsFirst)
{
    Snippet s;
    Snippet::Value up = Snippet::Weight{adapter.up};
    Snippet::Value down = Snippet::Weight{adapter.down};
    if (shape.size() > 2) {
        up = s.add("reshape", {}, {{"self", up}, {"shape", Shape{-1, adapter.rank}}});
        down = s.add("reshape", {}, {{"self", down}, {"shape", Shape{adapter.rank, -1}}});
    }
    up = s.add("mul", "Tensor",
               {{"self", up}, {"other", adapter.alpha.value() / double(adapter.rank)}});
    Snippet::Value change = s.add("matmul", {}, {{"self", up}, {"other", down}});
    if (shape.size() > 2)
        change = s.add("reshape", {}, {{"self", change}, {"shape", shape}});
    else if (hasInputsFirst)
        change = s.add("t", {}, {{"self", change}});
    s.add("add", "Tensor", {{"self", Snippet::Input{}}, {"other", change}});
    return s;
}

using Halves = std::pair<ModulePtr, ModulePtr>;

/// The shapes and the initial values are PEFT's.
Halves newHalves(const Adapter& adapter, const at::Generator& generator, const Surgery& surgery,
                 Network& network)
{
    const Tensor& base = surgery.before().tensor(adapter.base).value;
    const bool isTransposed = hasInputsFirst(surgery.before(), adapter.base);
    Shape down = base.shape();
    if (isTransposed)
        std::swap(down[0], down[1]);
    Shape up(down.size(), 1);
    up[0] = std::exchange(down[0], adapter.rank);
    up[1] = adapter.rank;

    const auto holder = [&](const Tensor& values, std::vector<Setting> settings) {
        const TensorId id = network.addTensor({.value = values, .requiresGrad = true});
        return share({.qualifiedType = std::string(adapterType),
                      .tensors = {{"weight", id}},
                      .settings = std::move(settings)});
    };
    return {holder(freshValues(down, base.elementCount() / up[0], base, generator),
                   adapterSettings(adapter.alpha.value())),
            holder(Tensor(at::zeros(up, base.torch().scalar_type())), {})};
}

void addAdapters(Edit& edit)
{
    const int64_t rank = integerOption(edit, "rank", 1, 4096);
    const double alpha = edit.option<double>("alpha");
    if (!(alpha > 0) || !std::isfinite(alpha))
        fail("'alpha' must be a positive number, not ", alpha);
    const at::Generator generator =
        at::detail::createCPUGenerator(integerOption(edit, "seed", 0, UINT32_MAX));

    Surgery surgery(edit.network);
    const Network& before = surgery.before();
    Strings adapted;
    Strings normed;
    Strings heads;
    Strings weights;
    const std::vector<TensorId> bases = edit.tensors([&](size_t index) {
        const Outline::TensorName& name = before.outline().tensorNames()[index];
        const std::string layer(parentPath(name.name));
        if (const auto norm = findWeightNorm(before, name.name);
            norm && norm->direction == name.name)
            normed.emplace_back(parentPath(norm->weight));
        if (!takesAdapter(before, name))
            return false;
        // Random weights under an adapter of low rank could never be trained away.
        const bool isSingledOut = name.owner == 0
            || (edit.selection.named[name.owner]
                && !edit.selection.covered[before.outline().nodes()[name.owner].parent]);
        if (std::ranges::count(before.origin().newHead, layer) > 0 && !isSingledOut) {
            heads.push_back(layer);
            return false;
        }
        if (before.module(layer)->child("lora_A") || lastComponent(layer) == "base_layer") {
            adapted.push_back(layer);
            return false;
        }
        weights.push_back(name.name);
        return true;
    });
    if (!normed.empty())
        fail("a weight-normed layer cannot take an adapter: ", abridged(normed, 3),
             ". Leave it out, as with ", inQuotes('!' + Selector::escape(normed.front())));
    if (weights.empty()) {
        fail(inQuotes(edit.step.select), " has no linear layer or convolution",
             adapted.empty() ? "" : " without an adapter",
             heads.empty() ? "" : " other than the new head, which is trained whole");
    }
    if (!adapted.empty())
        edit.warnings.push_back(
            concat("These have an adapter already: ", abridged(adapted, 3), '.'));

    // Layers with one weight, such as a module under two names, get one adapter.
    std::map<std::pair<TensorId, bool>, Halves> made;
    for (const std::string& weight : weights) {
        const std::string layer(parentPath(weight));
        const Adapter adapter{
            layer, weight, joinPath(layer, "lora_A.weight"), joinPath(layer, "lora_B.weight"),
            rank,  alpha};
        const bool isTransposed = hasInputsFirst(before, weight);
        Halves& halves = made[{before.outline().findTensor(weight).value(), isTransposed}];
        if (!halves.first)
            halves = newHalves(adapter, generator, surgery, edit.network);
        surgery.module(layer).addChild("lora_A", halves.first);
        surgery.module(layer).addChild("lora_B", halves.second);
        surgery.rewrite.adapted[weight] =
            adaptedWeight(adapter, before.tensor(weight).value.shape(), isTransposed);
    }
    for (const std::string& head : heads) {
        for (const Module::Slot& slot : before.module(head)->tensors) {
            TensorEntry& entry = edit.network.tensor(slot.tensor);
            entry.requiresGrad = entry.isParameter();
            entry.isRecorded = true;
        }
    }
    for (const TensorId id : bases) {
        edit.network.tensor(id).requiresGrad = false;
        edit.network.tensor(id).isRecorded = true;
    }
    surgery.finish();
    edit.summary =
        concat("Added ", counted(std::ssize(made), "adapter"), " with ",
               counted(edit.network.countParameters().total - before.countParameters().total,
                       "trainable parameter"),
               ", and froze the weights beneath.",
               heads.empty() ? "" : " The new head stays trainable in full.");
}

} // namespace

Transform loraTransform()
{
    return {
        .name = "lora",
        .title = "Add LoRA adapters",
        .help =
            "Gives each selected linear layer and convolution a trainable low-rank adapter, which "
            "starts as a no-op, and freezes its weight.",
        .options = {{"rank", "Rank", 8.0},
                    {"alpha", "Alpha", 8.0},
                    {.name = "seed", .help = "Seed", .initial = 0.0, .isRare = true}},
        .apply = addAdapters,
        .needsFloatWeights = true};
}

} // namespace moduscope
