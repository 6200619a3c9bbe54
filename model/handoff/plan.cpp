#include "model/handoff/plan.h"

#include "model/core/adapters.h"
#include "model/graph/program.h"
#include "model/graph/traits.h"
#include "model/transforms/int8_weights.h"

#include <ATen/ops/zeros_like.h>

#include <algorithm>

namespace moduscope {
namespace {

bool hasAnotherShape(const Network& original, const Network& edited,
                     const Outline::TensorName& name)
{
    return original.outline().findTensor(name.name)
        && original.tensor(name.name).value.shape() != edited.tensor(name.tensor).value.shape();
}

/// Null if the network has no such node.
const Module* findModule(const Network& network, const std::string& path)
{
    const auto node = network.outline().findNode(path);
    return node ? network.outline().nodes()[*node].module.get() : nullptr;
}

bool isPrivate(const Network& network, const Adapter& adapter)
{
    if (!network.hasProgram() || network.module(adapter.layer)->sites.empty())
        return false;
    return std::ranges::none_of(network.program().listing().sites, [&](const Site& site) {
        return site.path != adapter.layer && std::ranges::count(site.weights, adapter.base) > 0;
    });
}

void addStructure(const Network& original, const Network& edited, TrainingPlan& plan)
{
    for (const Outline::Node& node : original.outline().nodes()) {
        const Module* now = findModule(edited, node.path);
        if (now == nullptr || now->isWrapper())
            continue;
        const auto hasLeft = [&](const char* own) {
            return original.outline().findTensor(joinPath(node.path, own))
                && !edited.outline().findTensor(joinPath(node.path, own));
        };
        if (!now->op.empty()) {
            plan.activations.emplace_back(node.path, now->op);
        } else if (now->qualifiedType != node.module->qualifiedType) {
            if (now->type() == "Identity")
                plan.skipped.push_back(node.path);
        } else if (hasLeft("running_var")) {
            plan.folded.push_back(node.path);
            plan.held.push_back(node.path);
        } else {
            for (const char* own : {"bias", "in_proj_bias"}) {
                if (hasLeft(own))
                    plan.removed.push_back(joinPath(node.path, own));
            }
        }
    }
}

void addSizes(const Listing& listing, TrainingPlan& plan)
{
    for (const auto& [place, sizes] : listing.resized) {
        const Site& site = listing.sites[std::get<SiteId>(place)];
        const ChannelRule rule = channelRuleOf(site.op);
        // Layers keep their own sizes as attributes, which go by their new weights.
        if (rule != ChannelRule::Convolves && rule != ChannelRule::GroupNorm)
            plan.sizes.insert({site.path,
                               rule == ChannelRule::Splits       ? "split"
                                   : rule == ChannelRule::Slices ? "slice"
                                                                 : "shape",
                               sizes.length, std::get<size_t>(place), sizes.was, sizes.is});
    }
}

/// A cast alone does not count, as the plan makes that itself.
bool hasOtherValues(const Tensor& before, const Tensor& after)
{
    return &before.torch() != &after.torch()
        && !after.identicalTo(before.hasDtypeOf(after)
                                  ? before
                                  : Tensor(before.torch().to(after.torch().scalar_type())));
}

void addTensors(const Network& original, const Network& edited, const Progress& progress,
                TrainingPlan& plan)
{
    std::map<std::string, std::string> baseOf;
    for (const Adapter& adapter : findAdapters(edited)) {
        if (!adapter.alpha)
            continue; // PEFT's, which the eager model has too
        plan.adapters.push_back(
            {adapter.base, *adapter.alpha / double(adapter.rank), isPrivate(edited, adapter)});
        baseOf[adapter.down] = baseOf[adapter.up] = adapter.base;
    }
    for (const Outline::TensorName& name : edited.outline().tensorNames()) {
        progress.throwIfCancelled();
        const TensorEntry& entry = edited.tensor(name.tensor);
        if (entry.isParameter() && entry.isRecorded)
            (entry.requiresGrad ? plan.trainable : plan.frozen).push_back(name.name);
        if (entry.held && lastComponent(name.name) == "running_mean")
            plan.held.emplace_back(parentPath(name.name));

        const auto old = original.outline().findTensor(name.name);
        const bool isHalf = baseOf.contains(name.name);
        const bool isRebuilt = !old || hasAnotherShape(original, edited, name)
            || (*old != name.tensor && original.outline().namesOf(*old).size() > 1);
        // A new tensor starts with the dtype of its layer's weight.
        const std::string like = old ? name.name
            : isHalf                 ? baseOf[name.name]
                                     : joinPath(parentPath(name.name), "weight");
        if (original.outline().findTensor(like)
            && !original.tensor(like).value.hasDtypeOf(entry.value))
            plan.dtypes.emplace_back(name.name, entry.value.dtype());
        if (isRebuilt && !isHalf)
            plan.rebuilt.push_back(name.name);
        if (isRebuilt && std::ranges::count(edited.origin().newHead, parentPath(name.name)) > 0)
            plan.heads.push_back(name.name);
        if (isRebuilt || isHalf || hasOtherValues(original.tensor(*old).value, entry.value))
            plan.values.push_back({name.name, entry.value});
    }
    // Merged adapters of PEFT's stay in the eager model, and must add nothing there.
    for (const Adapter& adapter : findAdapters(original)) {
        if (!adapter.alpha && !edited.outline().findTensor(adapter.up)
            && edited.outline().findTensor(adapter.base))
            plan.values.push_back(
                {adapter.up, Tensor(at::zeros_like(original.tensor(adapter.up).value.torch()))});
    }
}

/// No file tells a module under two names from two modules with tied tensors. Edits go by the name.
void addUnshared(const Network& original, TrainingPlan& plan)
{
    std::set<std::string> paths;
    for (const std::string& name : plan.rebuilt)
        paths.emplace(parentPath(name));
    for (const TrainingPlan::LowRank& adapter : plan.adapters)
        paths.emplace(parentPath(adapter.base));
    const auto hasTie = [&](const Module::Slot& slot) {
        return original.outline().namesOf(slot.tensor).size() > 1;
    };
    for (const std::string& path : paths) {
        if (!path.empty() && std::ranges::any_of(original.module(path)->tensors, hasTie))
            plan.unshared.push_back(path);
    }
}

/// A checkpoint of a wrapped model has the wrapper's name in front of every key.
void stripWrappers(const Network& network, TrainingPlan& plan)
{
    std::string prefix;
    for (const Module* module = network.root().get();
         module->children.size() == 1 && module->tensors.empty();
         module = module->children.front().module.get()) {
        const std::string& name = module->children.front().name;
        if (network.hasProgram() || (name != "module" && name != "_orig_mod"))
            break;
        prefix += name + '.';
    }
    const auto strip = [&](std::string& name) { name.erase(0, prefix.size()); };
    for (Strings* names : {&plan.frozen, &plan.trainable, &plan.held, &plan.unshared, &plan.removed,
                           &plan.rebuilt, &plan.heads})
        std::ranges::for_each(*names, strip);
    std::ranges::for_each(plan.adapters, strip, &TrainingPlan::LowRank::base);
    std::ranges::for_each(plan.values, strip, &NamedTensor::name);
    std::ranges::for_each(plan.dtypes, strip, &Pairs::value_type::first);
}

/// The functional calls that a step has replaced or bypassed.
Strings replacedCalls(const Network& original, const Network& edited)
{
    Strings calls;
    for (const Outline::Node& node : original.outline().nodes()) {
        const Module* now = node.module->isWrapper() ? findModule(edited, node.path) : nullptr;
        if (now != nullptr && now->op != node.module->op
            && !hasTrait(node.module->op, Trait::BatchNorm))
            calls.push_back(node.path);
    }
    return calls;
}

} // namespace

std::string obstacleToPlan(const Network& original, const Network& edited)
{
    if (const Strings stored = int8WeightsOf(edited); stored != int8WeightsOf(original))
        return concat("int8 weights, such as ", abridged(stored, 1),
                      ", are for running and not for training. Export a .pt2 or .onnx, or switch "
                      "that step off");
    for (const Outline::TensorName& name : edited.outline().tensorNames()) {
        if (lastComponent(name.name) == "in_proj_weight" && hasAnotherShape(original, edited, name))
            return concat("torch.nn.MultiheadAttention cannot be built with fewer heads of the "
                          "same width, as ",
                          parentPath(name.name),
                          " would be. Leave it out of the step, or export a .pt2");
    }
    const Strings calls = replacedCalls(original, edited);
    if (calls.empty())
        return {};
    return concat(
        "a plan cannot replace or bypass a functional call, which is part of the model's code: ",
        abridged(calls, 3),
        ". Change that in the code and leave it out of the step, or export without a plan");
}

TrainingPlan makePlan(const Network& original, const Network& edited, const Progress& progress)
{
    if (const std::string obstacle = obstacleToPlan(original, edited); !obstacle.empty())
        fail(obstacle);
    TrainingPlan plan;
    if (edited.hasProgram()) {
        const Listing& listing = edited.program().listing();
        const auto remains = [&](const std::string& path) {
            return findModule(edited, path) != nullptr && findModule(original, path) != nullptr;
        };
        std::ranges::copy_if(listing.trainingModules, std::back_inserter(plan.inTrainMode),
                             remains);
        std::ranges::copy_if(listing.evalModules, std::back_inserter(plan.inEvalMode), remains);
        addSizes(listing, plan);
        std::erase_if(plan.sizes,
                      [&](const TrainingPlan::Size& size) { return !remains(size.module); });
    }

    addStructure(original, edited, plan);
    addTensors(original, edited, progress, plan);
    addUnshared(original, plan);
    stripWrappers(original, plan);
    return plan;
}

TrainingPlan planOfWeights(const Network& original, const Network& edited, std::string_view format,
                           const Progress& progress)
{
    Strings changed = replacedCalls(original, edited);
    const TrainingPlan plan =
        changed.empty() ? makePlan(original, edited, progress) : TrainingPlan();
    for (const Strings* names : {&plan.skipped, &plan.folded, &plan.removed})
        std::ranges::copy(*names, std::back_inserter(changed));
    for (const auto& activation : plan.activations)
        changed.push_back(activation.first);
    for (const Outline::TensorName& name : edited.outline().tensorNames()) {
        const std::string layer(parentPath(name.name));
        if (hasAnotherShape(original, edited, name)
            && std::ranges::count(edited.origin().newHead, layer)
                    + std::ranges::count(changed, layer)
                == 0)
            changed.push_back(layer);
    }
    if (!changed.empty())
        fail(format, " holds only weights, but steps have changed the model's code at ",
             abridged(changed, 3), ". Export a plan or a .pt2 instead");
    return plan;
}

Strings trainableNames(const Network& network)
{
    TrainingPlan plan;
    for (const Outline::TensorName& name : network.outline().tensorNames()) {
        if (const TensorEntry& entry = network.tensor(name.tensor);
            entry.isParameter() && entry.requiresGrad)
            plan.trainable.push_back(name.name);
    }
    stripWrappers(network, plan);
    return plan.trainable;
}

} // namespace moduscope
