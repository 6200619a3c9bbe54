#include "model/formats/weights/assembly.h"

#include "model/formats/annotations.h"
#include "model/formats/tree_builder.h"
#include "model/formats/weights/buffer_names.h"
#include "model/formats/weights/contents.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace moduscope::weights {
namespace {

/// A tensor or module of the network, with its name there.
struct Member {
    std::string name;
    const Item* item = nullptr;
    TensorEntry entry;
};

struct Members {
    std::vector<Member> modules;
    std::vector<Member> tensors;
    /// The item at the key, unless the key is only the start of some names.
    const Item* top = nullptr;
};

void collect(const Item& item, const std::string& name, const Choice& choice, Members& members)
{
    const bool isInside = isBelow(name, choice.key);
    if (choice.leftOut.contains(&item) || (!isInside && !isBelow(choice.key, name)))
        return;
    if (name == choice.key && members.top == nullptr)
        members.top = &item;
    if (isInside) {
        std::string own =
            name.substr(std::min(name.size(), choice.key.size() + (choice.key.empty() ? 0 : 1)));
        if (item.kind == Item::Kind::Module)
            members.modules.push_back({std::move(own), &item});
        else if (item.kind == Item::Kind::Tensor)
            members.tensors.push_back({!own.empty()       ? own
                                           : name.empty() ? "tensor"
                                                          : name,
                                       &item, item.tensor});
    }
    for (const Item& child : item.children)
        collect(child, joinPath(name, child.name), choice, members);
}

[[noreturn]] void refuseKey(const Item& root, const std::string& key)
{
    Strings keys;
    for (const Item& child : root.children) {
        const std::string first = inQuotes(child.name.substr(0, child.name.find('.')));
        if (child.tensorCount > 0 && (keys.empty() || keys.back() != first))
            keys.push_back(first);
    }
    fail("it has no tensors under the key ", inQuotes(key),
         keys.empty() ? "" : "; it has some under " + abridged(keys, 10));
}

void inferBuffers(std::vector<Member>& tensors)
{
    std::unordered_set<std::string_view> names;
    for (const Member& member : tensors)
        names.insert(member.name);
    const auto exists = [&](const std::string& name) { return names.contains(name); };
    for (Member& member : tensors) {
        if (!member.item->kindIsKnown
            && isNamedLikeBuffer(member.name, member.entry.value.shape(), exists)) {
            member.entry.kind = TensorKind::Buffer;
            member.entry.requiresGrad = false;
        }
    }
}

/// Restores what an export by Moduscope knew and the format has no place for.
void applyAnnotations(const Annotations& annotations, std::vector<Member>& tensors, Origin& origin)
{
    std::unordered_map<std::string, size_t> places;
    for (const std::string& name : annotations.order)
        places.emplace(name, places.size());
    if (!origin.orderIsKnown && !places.empty()
        && std::ranges::all_of(
            tensors, [&](const Member& member) { return places.contains(member.name); })) {
        std::ranges::sort(tensors, {},
                          [&](const Member& member) { return places.at(member.name); });
        origin.orderIsKnown = true;
    }

    std::unordered_map<std::string_view, TensorEntry*> entries;
    for (Member& member : tensors)
        entries.emplace(member.name, &member.entry);
    const auto forEach = [&](const Strings& names, const auto& change) {
        for (const std::string& name : names) {
            if (const auto found = entries.find(name); found != entries.end())
                change(*found->second);
        }
    };
    for (const bool trainable : {false, true}) {
        forEach(trainable ? annotations.trainable : annotations.frozen, [&](TensorEntry& entry) {
            entry.requiresGrad = trainable && entry.value.isDifferentiable();
            entry.isRecorded = true;
        });
    }
    forEach(annotations.heldStatistics, [](TensorEntry& entry) { entry.held = true; });
    forEach(annotations.buffers.value_or(Strings()), [&](TensorEntry& entry) {
        entry = {entry.value, TensorKind::Buffer, false, entry.held,
                 !annotations.buffersWereInferred};
    });
    for (const Strings& names : annotations.tied) {
        Tensor first;
        forEach(names, [&](TensorEntry& entry) {
            if (!first.defined())
                first = entry.value;
            else if (entry.value.identicalTo(first))
                entry.value = first;
        });
    }
    annotations.describe(origin);
}

/// A tree needs names that are distinct and have no empty component.
void mendNames(std::vector<Member>& tensors, Strings& warnings)
{
    std::unordered_set<std::string> taken;
    Strings mended;
    for (Member& member : tensors) {
        Strings components = split(member.name, '.');
        std::ranges::replace(components, std::string(), std::string("_"));
        std::string name = join(components, ".");
        while (!taken.insert(name).second)
            name += concat('_', taken.size());
        if (name != member.name)
            mended.push_back(concat(inQuotes(member.name), " as ", inQuotes(name)));
        member.name = std::move(name);
    }
    if (!mended.empty())
        warnings.push_back(concat("Some names repeat or have an empty part. Shown and exported: ",
                                  abridged(mended, 3), '.'));
}

/// Says what was picked wherever something else could have been. `passedOver` is the key of the
/// model, where the whole file was asked for instead.
void noteChoice(const Item& root, const Choice& choice, bool wasAsked,
                const std::string& passedOver, Origin& origin)
{
    const auto quoted = [](Strings keys) {
        std::ranges::transform(keys, keys.begin(), inQuotes);
        return abridged(keys);
    };
    for (const Content& content : origin.contents) {
        // One in a list of optimisers is told by the list.
        if (content.hasTensors
            && (origin.otherKeys.empty() || !isBelow(content.key, origin.otherKeys.back())))
            origin.otherKeys.push_back(content.key);
    }
    if (!origin.otherKeys.empty() && !wasAsked) {
        origin.warnings.push_back(
            concat(origin.key.empty() ? "" : concat("Showing ", inQuotes(origin.key), ". "),
                   "The file also has tensors under ", quoted(origin.otherKeys), '.'));
    }
    if (choice.parts.size() > 1)
        origin.warnings.push_back(
            concat("The file has several networks and no clear main one, so all are listed: ",
                   quoted(choice.parts), '.'));
    origin.otherKeys.insert(origin.otherKeys.end(), choice.parts.begin(), choice.parts.end());
    if (!passedOver.empty())
        origin.otherKeys.push_back(passedOver);
    if (isOptimiser(root))
        origin.warnings.emplace_back("This is the state of an optimiser, not a model.");
}

} // namespace

Network assemble(const Item& root, const std::string& key, Origin origin)
{
    const bool isWhole = key == ".";
    Choice choice = key.empty() || isWhole ? chooseNetwork(root) : Choice{key};
    std::string passedOver;
    if (isWhole) {
        passedOver = std::exchange(choice.key, {});
        choice.leftOut.clear();
    }
    Members members;
    collect(root, {}, choice, members);
    if (members.tensors.empty() && members.modules.empty()) {
        if (!choice.key.empty())
            refuseKey(root, key);
        origin.warnings.emplace_back("The file holds no tensors.");
    }

    origin.key = choice.key;
    origin.contents = contentsBeside(root, choice);
    origin.isStateDict = origin.files.size() == 1 && choice.key.empty()
        && root.kind == Item::Kind::Group
        && std::ranges::all_of(root.children, [](const Item& child) {
                             return child.kind == Item::Kind::Tensor || child.isIncidental;
                         });
    noteChoice(root, choice, !key.empty(), passedOver, origin);
    mendNames(members.tensors, origin.warnings);

    Annotations annotations;
    if (members.top != nullptr) {
        origin.moduleVersions = members.top->versions;
        annotations = parseAnnotations(members.top->annotations, origin.warnings);
    }
    origin.buffersAreKnown = annotations.buffers
        ? !annotations.buffersWereInferred
        : std::ranges::all_of(members.tensors,
                              [](const Member& member) { return member.item->kindIsKnown; });
    if (!annotations.buffers)
        inferBuffers(members.tensors);
    applyAnnotations(annotations, members.tensors, origin);
    if (!origin.buffersAreKnown) {
        const auto count = std::ranges::count_if(
            members.tensors, [](const Member& member) { return !member.entry.isParameter(); });
        origin.notes.push_back(
            concat("The file does not mark buffers, so they were inferred by name: ",
                   count == 0 ? "there seem to be none."
                              : counted(count, "tensor") + ", kept out of the parameter totals."));
    }
    if (!origin.orderIsKnown)
        origin.notes.emplace_back("The file keeps no order, so the order of modules is unknown "
                                  "and they are sorted by name.");

    TreeBuilder tree;
    for (const Member& module : members.modules) {
        tree.addModule(module.name);
        tree.describeModule(module.name, module.item->text, module.item->settings);
    }
    annotations.describe(tree);
    for (Member& tensor : members.tensors)
        tree.addTensor(tensor.name, std::move(tensor.entry));
    return std::move(tree).build(nullptr, std::move(origin));
}

} // namespace moduscope::weights
