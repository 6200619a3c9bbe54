#include "model/formats/weights/choice.h"

#include <algorithm>
#include <array>

namespace moduscope::weights {
namespace {

using Items = std::vector<const Item*>;

/// What people call the model, the most telling first.
constexpr auto usualKeys = std::to_array<std::string_view>(
    {"state_dict", "model_state_dict", "model_state", "model", "net", "network", "module",
     "net_state_dict", "model_dict", "model_weights", "weights", "params", "state"});

/// Whether the name has one of these between its underscores, hyphens, dots and digits.
bool hasWord(const Item& item, std::initializer_list<std::string_view> words)
{
    std::string name = lowercase(item.name);
    std::ranges::replace_if(
        name, [](char letter) { return letter < 'a' || letter > 'z'; }, ' ');
    return std::ranges::any_of(split(name, ' '), [&](const std::string& word) {
        return std::ranges::count(words, word) > 0;
    });
}

/// Whether it is a whole network, rather than one layer of a nested dict.
bool isNetwork(const Item& item)
{
    return item.kind == Item::Kind::Module || !item.versions.empty()
        || std::ranges::any_of(item.children, [](const Item& child) {
               return child.kind == Item::Kind::Tensor && child.name.find('.') != std::string::npos;
           });
}

/// What training keeps beside the model. Everything in a state dict is a part of the model.
bool isBookkeeping(const Item& item)
{
    if (item.kind == Item::Kind::Module || !item.versions.empty())
        return false;
    return isOptimiser(item) || std::ranges::any_of(item.children, isOptimiser)
        || item.name == "hyper_parameters" || item.name == "opt"
        || hasWord(item,
                   {"optim", "optimizer", "optimizers", "optimiser", "scheduler", "schedulers",
                    "scaler", "rng", "callbacks", "loops", "amp", "args", "hparams", "config",
                    "loss", "losses", "metrics", "history"});
}

bool isAverage(const Item& item)
{
    return hasWord(item, {"ema", "swa", "avg", "averaged", "shadow"});
}

/// The children of a group that have tensors, by what they seem to be.
struct Parts {
    Items models;
    Items others;
    Items tensors;

    explicit Parts(const Item& group)
    {
        Items averages;
        for (const Item& child : group.children) {
            if (child.kind == Item::Kind::Tensor)
                tensors.push_back(&child);
            else if (child.tensorCount > 0)
                (isBookkeeping(child)   ? others
                     : isAverage(child) ? averages
                                        : models)
                    .push_back(&child);
        }
        Items& home = models.empty() && !hasLooseWeights() ? models : others;
        home.insert(home.end(), averages.begin(), averages.end());
    }

    /// A loss or a random state is a tensor too, but no weight.
    bool hasLooseWeights() const
    {
        return std::ranges::any_of(tensors, [](const Item* item) {
            return item->tensor.value.elementCount() > 1 && !isBookkeeping(*item);
        });
    }
};

const Item* mainPart(const Item& group, const Parts& parts)
{
    for (const std::string_view key : usualKeys) {
        for (const Item* model : parts.models) {
            if (lowercase(model->name) == key && (isNetwork(*model) || !parts.hasLooseWeights()))
                return model;
        }
    }
    if (parts.models.size() != 1 || parts.hasLooseWeights())
        return nullptr;
    const Item& only = *parts.models.front();
    const Parts inner(only);
    const bool isWrapped = isNetwork(only) || (group.children.size() > 1 && inner.tensors.empty());
    return isWrapped || mainPart(only, inner) != nullptr ? &only : nullptr;
}

} // namespace

bool isOptimiser(const Item& item)
{
    return std::ranges::count(item.children, "param_groups", &Item::name) > 0;
}

Choice chooseNetwork(const Item& root)
{
    Choice choice;
    if (isOptimiser(root))
        return choice;
    for (const Item* at = &root; at->kind == Item::Kind::Group;) {
        if (isNetwork(*at)) {
            for (const Item& child : at->children) {
                if (isOptimiser(child))
                    choice.leftOut.insert(&child);
            }
            break;
        }
        const Parts parts(*at);
        if (const Item* main = mainPart(*at, parts)) {
            choice.key = joinPath(choice.key, main->name);
            at = main;
            continue;
        }
        if (!parts.models.empty() || parts.hasLooseWeights())
            choice.leftOut.insert(parts.others.begin(), parts.others.end());
        for (const Item* model : parts.models) {
            if (isNetwork(*model))
                choice.parts.push_back(joinPath(choice.key, model->name));
        }
        break;
    }
    return choice;
}

} // namespace moduscope::weights
