#include "model/formats/file_terms.h"

#include "model/core/binding.h"
#include "model/formats/tree_builder.h"

#include <algorithm>
#include <set>

namespace moduscope {
namespace {

bool hasBoundValue(const TensorEntry& entry, const Binding::Place& place)
{
    return &entry.value.torch() == &place.value.torch();
}

/// Whether an adapter's file could no longer hold all that was done to the model.
bool outgrowsAdapter(const Network& network, const Binding& binding)
{
    const auto isOfBase = [](const auto& named) { return named.second.isOfBase; };
    const auto isTouched = [&](const auto& named) {
        const auto& [name, place] = named;
        const std::optional<TensorId> id = network.outline().findTensor(name);
        return !id
            || (place.isOfBase
                && (!hasBoundValue(network.tensor(*id), place)
                    || (network.tensor(*id).requiresGrad && !place.requiresGrad)));
    };
    return std::ranges::any_of(binding.places, isOfBase)
        && std::ranges::any_of(binding.places, isTouched);
}

} // namespace

Network inTermsOfFile(const Network& network)
{
    const Binding& binding = *network.origin().binding;
    if (outgrowsAdapter(network, binding))
        return network;
    const Network& file = *binding.weights;
    const Outline& outline = network.outline();

    TreeBuilder tree;
    for (const Outline::Node& node : outline.nodes())
        tree.describeModule(binding.nameInFile(node.path), node.module->qualifiedType,
                            node.module->settings);
    const auto isInFile = [&](const std::string& name) {
        return binding.places.contains(name) && !binding.places.at(name).keys.empty();
    };
    std::set<std::string> written;
    const auto write = [&](const std::string& name, TensorEntry entry) {
        if (written.insert(name).second)
            tree.addTensor(name, std::move(entry));
    };
    for (const Outline::TensorName& name : outline.tensorNames()) {
        TensorEntry entry = network.tensor(name.tensor);
        const auto found = binding.places.find(name.name);
        if (found == binding.places.end()) {
            write(binding.nameInFile(name.name), entry);
            continue;
        }
        const Binding::Place& place = found->second;
        if (place.isOfBase)
            continue;
        if (hasBoundValue(entry, place)) {
            for (const std::string& key : place.keys) {
                entry.value = file.tensor(key).value;
                write(key, entry);
            }
        } else if (place.keys.size() == 1
                   && file.tensor(place.keys.front()).value.shape() == place.value.shape()) {
            write(place.keys.front(), entry);
        } else if (!place.keys.empty()
                   || std::ranges::none_of(outline.aliasesOf(name.name), isInFile)) {
            write(binding.nameInFile(name.name), entry);
        }
    }
    for (const auto& [name, place] : binding.places) {
        if (!place.isOfBase)
            written.insert(place.keys.begin(), place.keys.end());
    }
    for (const Outline::TensorName& name : file.outline().tensorNames())
        write(name.name, file.tensor(name.tensor));

    Origin origin = network.origin();
    for (std::string& layer : origin.newHead)
        layer = binding.nameInFile(layer);
    for (Fit& fit : origin.fits) {
        for (std::string& name : fit.tensors)
            name = binding.nameInFile(name);
    }
    return std::move(tree).build(nullptr, std::move(origin));
}

} // namespace moduscope
