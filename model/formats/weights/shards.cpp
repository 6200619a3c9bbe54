#include "model/formats/weights/shards.h"

#include "model/base/files.h"
#include "model/base/json.h"

#include <unordered_set>

namespace moduscope::weights {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::string_view indexEnding = ".index.json";

Strings filesIn(const fs::path& folder)
{
    Strings names;
    std::error_code error;
    for (const fs::directory_entry& entry :
         fs::directory_iterator(folder.empty() ? "." : folder, error)) {
        if (const std::string name = entry.path().filename();
            !name.starts_with('.') && !entry.is_directory(error))
            names.push_back(name);
    }
    std::ranges::sort(names, naturallyBefore);
    return names;
}

/// The names of the tensors in each shard.
std::map<std::string, std::unordered_set<std::string>> readIndex(const fs::path& index)
{
    const Json json = parseJson<Json>(readText(index));
    if (!json.contains("weight_map") || !json.at("weight_map").is_object())
        fail("this is not a PyTorch model: it is JSON, but not an index of shards with a "
             "\"weight_map\"");
    std::map<std::string, std::unordered_set<std::string>> shards;
    for (const auto& item : json.at("weight_map").items()) {
        if (!item.value().is_string())
            fail("the index has no file name for ", inQuotes(item.key()));
        shards[item.value().get<std::string>()].insert(item.key());
    }
    return shards;
}

bool staysBelow(const fs::path& relative)
{
    return !relative.empty() && relative.is_relative()
        && std::find(relative.begin(), relative.end(), "..") == relative.end();
}

/// In the Hugging Face cache, each file of `snapshots/<revision>` is a link into `blobs`.
bool isCachedBlob(const fs::path& folder, const fs::path& target)
{
    for (fs::path above = folder; above.has_relative_path(); above = above.parent_path()) {
        if (above.filename() == "snapshots"
            && target.parent_path() == above.parent_path() / "blobs")
            return true;
    }
    return false;
}

fs::path shardPath(const fs::path& index, const std::string& name)
{
    const fs::path folder = fs::canonical(fs::absolute(index).parent_path());
    if (!staysBelow(name) || name.find('\0') != std::string::npos)
        fail("the index names the shard ", inQuotes(name), ", which is outside its folder");
    std::error_code ignored;
    const fs::path target = fs::weakly_canonical(folder / name, ignored);
    if (!fs::exists(target, ignored))
        fail("the shard ", name, " is missing");
    if (!staysBelow(target.lexically_relative(folder)) && !isCachedBlob(folder, target))
        fail("the shard ", name, " is a link to a file outside its folder");
    return index.parent_path() / name;
}

} // namespace

fs::path modelFileIn(const fs::path& folder)
{
    // A repository in the Hugging Face cache.
    if (std::error_code ignored; fs::exists(folder / "refs/main", ignored)) {
        const fs::path revision = fs::path(trimmed(readText(folder / "refs/main"))).filename();
        if (staysBelow(revision) && fs::is_directory(folder / "snapshots" / revision, ignored))
            return modelFileIn(folder / "snapshots" / revision);
    }
    const Strings names = filesIn(folder);
    for (const char* usual : {"model.safetensors.index.json", "model.safetensors",
                              "pytorch_model.bin.index.json", "pytorch_model.bin"}) {
        if (std::ranges::count(names, usual) > 0)
            return folder / usual;
    }
    using Endings = std::initializer_list<std::string_view>;
    for (const Endings& endings : {Endings{indexEnding}, Endings{".safetensors"},
                                   Endings{".bin", ".pt", ".pth", ".ckpt", ".pt2"}}) {
        Strings found;
        std::ranges::copy_if(names, std::back_inserter(found), [&](const std::string& name) {
            return name != "training_args.bin" && std::ranges::any_of(endings, [&](auto ending) {
                       return name.ends_with(ending);
                   });
        });
        if (found.size() > 1)
            fail("the folder has several model files and no index that joins them; open one of ",
                 abridged(found));
        if (!found.empty())
            return folder / found.front();
    }
    fail("the folder has no model in it: no index of shards, safetensors file or checkpoint");
}

fs::path indexListing(const fs::path& shard)
{
    const std::string own = shard.filename();
    for (const std::string& name : filesIn(shard.parent_path())) {
        if (!name.ends_with(indexEnding))
            continue;
        try {
            if (readIndex(shard.parent_path() / name).contains(own))
                return shard.parent_path() / name;
        } catch (const Error&) {
            continue; // a stray file is no reason to refuse this one
        }
    }
    return {};
}

Item readShards(const fs::path& index, Origin& origin,
                const std::function<Item(const fs::path&)>& readShard)
{
    auto shards = readIndex(index);
    Strings order;
    for (const auto& shard : shards)
        order.push_back(shard.first);
    std::ranges::sort(order, naturallyBefore);

    Item root;
    Strings unlisted;
    for (const std::string& name : order) {
        std::unordered_set<std::string>& listed = shards[name];
        const fs::path path = shardPath(index, name);
        Item shard = inContext(name, [&] { return readShard(path); });
        if (root.annotations.empty())
            root.annotations = std::move(shard.annotations);
        for (Item& item : shard.children) {
            if (listed.erase(item.name) > 0)
                root.add(std::move(item));
            else if (item.tensorCount > 0)
                unlisted.push_back(item.name);
        }
        if (!listed.empty())
            fail("the shard ", name, " lacks ", abridged({listed.begin(), listed.end()}, 3),
                 ", which the index puts there");
    }
    if (!origin.orderIsKnown)
        std::ranges::sort(root.children, naturallyBefore, &Item::name);
    if (!unlisted.empty())
        origin.warnings.push_back(
            concat("Left out what the index does not list: ", abridged(unlisted, 3), '.'));
    return root;
}

} // namespace moduscope::weights
