#include "model/transforms/presets.h"

#include "model/core/adapters.h"
#include "model/core/selector.h"
#include "model/core/short_selector.h"
#include "model/core/training_state.h"
#include "model/inspect/blocks.h"
#include "model/inspect/roles.h"

#include <algorithm>

namespace moduscope {
namespace {

using Rule = std::function<bool(const Outline::TensorName&)>;

/// In for the tensors that `rule` accepts under any of their names.
std::vector<Want> wantsBy(const Network& network, const Rule& rule)
{
    std::vector<Want> wants(network.tensorCount(), Want::Either);
    for (const Outline::TensorName& name : network.outline().tensorNames()) {
        if (isTrained(network, name).has_value() && wants[name.tensor] != Want::In)
            wants[name.tensor] = rule(name) ? Want::In : Want::Out;
    }
    return wants;
}

std::vector<Want> opposite(std::vector<Want> wants)
{
    for (Want& want : wants) {
        if (want != Want::Either)
            want = want == Want::In ? Want::Out : Want::In;
    }
    return wants;
}

Strings namesWhere(const Network& network, const Rule& rule)
{
    Strings names;
    for (const Outline::TensorName& name : network.outline().tensorNames()) {
        if (network.tensor(name.tensor).isParameter() && rule(name))
            names.push_back(name.name);
    }
    return names;
}

Recipe trainingOnly(const std::string& selector)
{
    if (selector.empty())
        return {{"freeze"}};
    if (selector == ".")
        return {{"unfreeze"}};
    return {{"freeze"}, {"unfreeze", selector}};
}

/// Names whichever side is shorter to name.
Recipe stepsToTrain(const Network& network, const std::vector<Want>& trained)
{
    const std::string kept = shortSelector(network, trained);
    const std::string frozen = shortSelector(network, opposite(trained));
    if (kept.size() <= frozen.size() || frozen.empty() || kept.empty())
        return trainingOnly(kept);
    return {{"unfreeze"}, {"freeze", frozen}};
}

PresetSteps allButHead(const Network& network)
{
    const Outline& outline = network.outline();
    const std::vector<size_t> head = findHead(network);
    if (head.empty())
        fail("no head was found. Untick the model in the tree, then tick its last layer");
    Strings paths;
    Strings terms;
    for (const size_t node : head) {
        paths.push_back(describePath(outline.nodes()[node].path));
        terms.push_back(Selector::escape(outline.nodes()[node].path));
    }
    PresetSteps result{trainingOnly(join(terms, ",")), "freeze all but the head",
                       concat("Froze all but the head, ", join(paths, " and "), '.')};

    const Rule isInHead = [&](const Outline::TensorName& name) {
        return std::ranges::any_of(head, [&](size_t node) {
            return node <= name.owner && name.owner < outline.nodes()[node].end;
        });
    };
    const std::vector<Want> trained = wantsBy(network, isInHead);
    const Strings tied = namesWhere(network, [&](const Outline::TensorName& name) {
        return trained[name.tensor] == Want::In && !isInHead(name);
    });
    if (!findAdapters(network).empty())
        result.warnings.emplace_back(
            "That froze the adapters too. To train them, unfreeze **.lora_*.");
    if (!tied.empty()) {
        result.warnings.push_back(concat("The head is tied to ", abridged(tied),
                                         ", which therefore stays trainable too."));
    }
    return result;
}

PresetSteps allBefore(const Network& network, const std::string& path)
{
    if (const std::string obstacle = obstacleToFreezingBefore(network, path); !obstacle.empty())
        fail(obstacle);
    const Outline& outline = network.outline();
    const size_t node = outline.findNode(path).value();
    const std::vector<bool> isBefore = nodesBefore(network, node);
    const std::vector<Want> frozen =
        wantsBy(network, [&](const Outline::TensorName& name) { return isBefore[name.owner]; });
    const bool freezesAny = std::ranges::count(frozen, Want::In) > 0;
    PresetSteps result{stepsToTrain(network, opposite(frozen)), "freeze everything before " + path,
                       freezesAny
                           ? concat("Froze everything before ", path, ", and unfroze the rest.")
                           : concat("No parameter comes before ", path, ", so all are trainable.")};

    const Strings tied = namesWhere(network, [&](const Outline::TensorName& name) {
        return frozen[name.tensor] == Want::In && !isBefore[name.owner];
    });
    if (!tied.empty())
        result.warnings.push_back(
            concat("Tied to an earlier tensor, so frozen too: ", abridged(tied), '.'));
    const Strings around = namesWhere(network, [&](const Outline::TensorName& name) {
        return name.owner < node && node < outline.nodes()[name.owner].end;
    });
    if (!around.empty())
        result.warnings.push_back(concat("Owned by a module around ", path,
                                         ", and taken to come first: ", abridged(around), '.'));
    return result;
}

PresetSteps only(const Network& network, const std::string& what, const Rule& rule)
{
    if (namesWhere(network, rule).empty())
        fail("the model has no ", what, " to train");
    return {trainingOnly(shortSelector(network, wantsBy(network, rule))), "train only " + what,
            concat("Froze all but the ", what, '.')};
}

/// What follows the blocks, such as the final normalisation and the head, trains with them, unless
/// it is tied to an earlier tensor.
PresetSteps lastBlocks(const Network& network, const std::string& path)
{
    const Outline& outline = network.outline();
    const std::vector<size_t> blocks = findBlocks(network);
    if (blocks.empty())
        fail("the model has no repeated blocks");
    const auto first = std::ranges::find(blocks, outline.findNode(path));
    if (first == blocks.end())
        fail(describePath(path), " is not one of the model's repeated blocks");
    const bool knowsOrder = obstacleToFreezingBefore(network, path).empty();
    std::vector<bool> isEarlier =
        knowsOrder ? nodesBefore(network, *first) : std::vector(outline.nodes().size(), true);
    std::vector<size_t> trained = findHead(network);
    trained.insert(trained.end(), first, blocks.end());
    for (const size_t part : trained) {
        for (size_t node = part; node < outline.nodes()[part].end; ++node)
            isEarlier[node] = false;
    }
    const std::vector<Want> frozen =
        wantsBy(network, [&](const Outline::TensorName& name) { return isEarlier[name.owner]; });
    const std::string what =
        blocks.end() - first == 1 ? "block" : concat(blocks.end() - first, " blocks");
    PresetSteps result{stepsToTrain(network, opposite(frozen)), "train only the last " + what,
                       concat("Froze all but the last ", what, " and what follows.")};
    const Strings tied = namesWhere(network, [&](const Outline::TensorName& name) {
        return frozen[name.tensor] == Want::In && !isEarlier[name.owner];
    });
    if (!tied.empty())
        result.summary +=
            concat(" Tied to an earlier tensor, so frozen too: ", abridged(tied), '.');
    return result;
}

/// The linear layers of a transformer's blocks that are no part of their attention.
PresetSteps onlyMlp(const Network& network)
{
    const auto& nodes = network.outline().nodes();
    std::vector<bool> isInMlp(nodes.size());
    for (const size_t block : findBlocks(network)) {
        bool hasAttention = false;
        for (size_t node = block; node < nodes[block].end; ++node)
            hasAttention = hasAttention || isInAttention(network, node);
        for (size_t node = block; hasAttention && node < nodes[block].end; ++node) {
            isInMlp[node] = !isInAttention(network, node)
                && std::ranges::any_of(nodes[node].module->tensors, [&](const Module::Slot& slot) {
                       return network.tensor(slot.tensor).value.shape().size() > 1;
                   });
        }
    }
    return only(network, "MLPs",
                [&](const Outline::TensorName& name) { return isInMlp[name.owner]; });
}

PresetSteps invert(const Network& network)
{
    const auto trains = [&](const Outline::TensorName& name) {
        const TensorEntry& entry = network.tensor(name.tensor);
        if (entry.isParameter())
            return !entry.requiresGrad;
        // Statistics go with their layer, so that one that becomes trainable never has them held.
        bool hasTrainable = false;
        bool hasFrozen = false;
        for (const Module::Slot& slot : network.outline().nodes()[name.owner].module->tensors) {
            if (const TensorEntry& own = network.tensor(slot.tensor); own.isParameter())
                (own.requiresGrad ? hasTrainable : hasFrozen) = true;
        }
        if (hasTrainable != hasFrozen)
            return hasFrozen;
        return hasTrainable ? !entry.held : entry.held;
    };
    return {stepsToTrain(network, wantsBy(network, trains)), "invert what is frozen",
            "Swapped frozen and trainable."};
}

} // namespace

std::string obstacleToFreezingBefore(const Network& network, const std::string& path)
{
    if (!network.hasProgram() && !network.origin().orderIsKnown)
        return "The file does not record the order of its modules.";
    if (path.empty() || !network.outline().findNode(path))
        return "Select the first module that is to be trained.";
    return {};
}

PresetSteps stepsFor(Preset preset, const Network& network, const std::string& path)
{
    switch (preset) {
    case Preset::AllButHead:
        return allButHead(network);
    case Preset::AllBefore:
        return allBefore(network, path);
    case Preset::OnlyNormalisation:
        return only(network, "normalisation layers", [&](const Outline::TensorName& name) {
            return isNormalisation(network, network.outline().nodes()[name.owner]);
        });
    case Preset::OnlyBiases:
        return only(network, "biases",
                    [&](const Outline::TensorName& name) { return isBias(network, name); });
    case Preset::LastBlocks:
        return lastBlocks(network, path);
    case Preset::OnlyAttention:
        return only(network, "attention", [&](const Outline::TensorName& name) {
            return isInAttention(network, name.owner);
        });
    case Preset::OnlyMlp:
        return onlyMlp(network);
    default:
        return invert(network);
    }
}

Step stepToTrain(const Network& network, const Outline::TensorName& name, bool trained)
{
    const std::string op = trained ? "unfreeze" : "freeze";
    if (network.tensor(name.tensor).isParameter())
        return {op, "param:" + Selector::escape(name.name)};
    const Outline::Node& layer = network.outline().nodes()[name.owner];
    Strings terms;
    for (const Module::Slot& slot : layer.module->tensors) {
        if (isStatistic(slot.name))
            terms.push_back("param:" + Selector::escape(joinPath(layer.path, slot.name)));
    }
    return {op, join(terms, ",")};
}

} // namespace moduscope
