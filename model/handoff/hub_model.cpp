#include "model/handoff/hub_model.h"

#include "model/base/files.h"
#include "model/base/json.h"
#include "model/base/mapped_file.h"
#include "model/base/python_json.h"
#include "model/core/adapters.h"
#include "model/formats/annotations.h"
#include "model/formats/tree_builder.h"
#include "model/handoff/hub_source.h"
#include "model/handoff/plan.h"
#include "model/handoff/script.h"
#include "model/handoff/shard_writer.h"
#include "model/inspect/classifier.h"
#include "model/inspect/weight_norm.h"

#include <ATen/core/Tensor.h>

#include <iomanip>
#include <regex>
#include <set>

namespace moduscope {
namespace {

namespace fs = std::filesystem;

/// The model without adapters, under the names that its checkpoint had.
struct HubWeights {
    std::vector<PendingTensor> tensors;
    /// Their frozen state, for Moduscope and for Python.
    std::string annotations;
    TrainingPlan freeze;

    explicit HubWeights(const Network& network)
    {
        std::map<std::string, Adapter> adapters;
        std::set<std::string> halves;
        for (const Adapter& adapter : findAdapters(network)) {
            adapters[adapter.base] = adapter;
            halves.insert({adapter.down, adapter.up, adapter.magnitude});
        }
        // transformers splits some tensors as it loads them, and takes the parts under their own
        // names.
        std::map<std::string, std::set<TensorId>> tensorsOfKey;
        for (const auto& [name, key] : network.origin().checkpointNames) {
            if (const auto id = network.outline().findTensor(name); id && !isPeftOriginal(name))
                tensorsOfKey[key].insert(*id);
        }

        TreeBuilder tree;
        std::set<TensorId> written;
        for (const Outline::TensorName& name : network.outline().tensorNames()) {
            TensorEntry entry = network.tensor(name.tensor);
            if (halves.contains(name.name) || isPeftOriginal(name.name) || !entry.persistent)
                continue;
            if (concat('.', name.name).find(".lora_") != std::string::npos)
                fail(name.name, " is of a kind of adapter that only PEFT itself can merge");
            const auto adapter = adapters.find(name.name);
            const bool isAdapted = adapter != adapters.end();
            if (isAdapted && !network.outline().aliasesOf(name.name).empty())
                fail(name.name,
                     " has an adapter and is tied. Add the step merge_lora, which unties it");
            if (entry.isParameter() && entry.isRecorded)
                (entry.requiresGrad ? freeze.trainable : freeze.frozen)
                    .push_back(withoutPeft(name.name));
            if (entry.held && lastComponent(name.name) == "running_mean")
                freeze.held.push_back(withoutPeft(std::string(parentPath(name.name))));
            if (!written.insert(name.tensor).second)
                continue;
            const auto known = network.origin().checkpointNames.find(name.name);
            const bool keepsKey = known != network.origin().checkpointNames.end()
                && tensorsOfKey[known->second].size() == 1;
            PendingTensor& tensor = tensors.emplace_back(
                withoutPeft(keepsKey ? known->second : name.name), entry.value);
            if (isAdapted)
                tensor.make = [&network, own = adapter->second] { return merged(network, own); };
            tree.addTensor(tensor.name, std::move(entry));
        }
        Origin origin = network.origin();
        origin.adapterConfig.clear();
        annotations = stateDictAnnotations(std::move(tree).build(nullptr, std::move(origin)));
    }

private:
    static Tensor merged(const Network& network, const Adapter& adapter)
    {
        const std::optional<double> alpha = alphaOf(network, adapter);
        if (!alpha)
            fail("the alpha of the adapter in ", adapter.layer,
                 " is not recorded; merge it with merge_lora first");
        const Tensor sum = mergedWeight(network, adapter, *alpha);
        const at::Tensor& base = network.tensor(adapter.base).value.torch();
        MappedFile::release(base.const_data_ptr(), base.nbytes());
        return sum;
    }
};

void followHead(const Network& original, const Network& edited, const std::string& type,
                OrderedJson& config)
{
    const int64_t classes = likelyClassCount(edited);
    if (type.find("Classification") == type.npos && type.find("Segmentation") == type.npos) {
        if (classes != likelyClassCount(original))
            fail("its configuration cannot give the head of a ", type.empty() ? "model" : type,
                 " another size. Export a plan or a .pt2 instead");
        return;
    }
    // One output is a regression, or a logit for two classes.
    const auto layer = findClassifier(edited);
    const int64_t outputs = layer
        ? edited.tensor(weightOf(edited, edited.outline().nodes()[*layer].path))
              .value.shape()
              .front()
        : 0;
    const Strings& names = edited.origin().classNames;
    const bool hasNames = std::ssize(names) == outputs;
    if (outputs == 0
        || (!hasNames && std::ssize(config.value("id2label", OrderedJson())) == outputs))
        return;
    nlohmann::json ids;
    OrderedJson::object_t labels;
    for (int64_t id = 0; id < outputs; ++id) {
        const std::string name = hasNames ? names[id] : concat("LABEL_", id);
        labels.emplace_back(concat(id), name);
        ids[name] = id;
    }
    config["id2label"] = labels;
    config["label2id"] = ids;
    config.erase("num_labels");
    config.erase("_num_labels");
}

/// Untouched where nothing has to change, since it may have numbers that JSON does not.
std::string configFor(const Network& original, const Network& edited, const HubSource& source,
                      const HubWeights& weights)
{
    const std::string text = readText(source.folder / "config.json");
    const OrderedJson before = parseJson(withoutNonFinite(text));
    OrderedJson config = before;
    const std::string type(lastComponent(source.qualifiedType));
    if (!type.empty())
        config["architectures"] = {type};
    followHead(original, edited, type, config);

    const auto isTied = [](const Network& network) {
        const auto head = findClassifier(network);
        const std::string weight =
            head ? weightOf(network, network.outline().nodes()[*head].path) : "";
        return head
            && std::ranges::any_of(network.outline().aliasesOf(weight),
                                   std::not_fn(isPeftOriginal));
    };
    if (!type.empty() && type.find("Classification") == type.npos && !isTied(edited)
        && (isTied(original) || original.outline().findNode("base_model.model")))
        config["tie_word_embeddings"] = false;

    // `from_pretrained` gives all weights this dtype, so it must hold each of them.
    std::set<std::string> dtypes;
    for (const PendingTensor& tensor : weights.tensors) {
        if (tensor.like.isDifferentiable() && tensor.like.shape().size() > 1)
            dtypes.insert(tensor.like.dtype());
    }
    for (const char* key : {"dtype", "torch_dtype"}) {
        if (config.contains(key))
            config[key] = dtypes.size() == 1 ? *dtypes.begin() : "float32";
    }
    if (config != before && withoutNonFinite(text) != text)
        fail("its config.json has NaN or Infinity, and cannot be changed to fit the edits");
    return config == before ? text : jsonText(config, 2) + '\n';
}

void copyCompanions(const fs::path& from, bool hasOwnCode, AtomicFolder& folder)
{
    static const std::regex companion(
        R"((tokenizer|vocab|merges|spiece|sentencepiece|source|target|bpe|chat_template)[\w.-]*\.(json|txt|model|spm|codes|jinja|tiktoken))"
        R"(|(special_tokens_map|added_tokens|normalizer|generation_config|\w*processor_config)\.json|(LICENSE|NOTICE)(\.\w+)?)");
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(from, ignored)) {
        const std::string name = entry.path().filename();
        if ((std::regex_match(name, companion) || (hasOwnCode && name.ends_with(".py")))
            && !folder.has(name) && entry.is_regular_file(ignored) && entry.file_size(ignored) > 0)
            folder.write(name, [&](std::ostream& stream) {
                stream << openForReading(entry.path()).rdbuf();
            });
    }
}

void writeShards(const HubWeights& weights, AtomicFolder& folder, int64_t shardBytes,
                 const Progress& progress)
{
    std::vector<std::vector<PendingTensor>> shards;
    int64_t total = 0;
    int64_t room = 0;
    for (const PendingTensor& tensor : weights.tensors) {
        if (shards.empty() || tensor.like.byteCount() > room) {
            shards.emplace_back();
            room = shardBytes;
        }
        shards.back().push_back(tensor);
        room -= tensor.like.byteCount();
        total += tensor.like.byteCount();
    }
    nlohmann::json index = {{"metadata", {{"total_size", total}}}};
    int64_t done = 0;
    for (size_t number = 1; number <= shards.size(); ++number) {
        const std::string name = shards.size() == 1
            ? "model.safetensors"
            : concat("model-", std::setfill('0'), std::setw(5), number, "-of-", std::setw(5),
                     shards.size(), ".safetensors");
        const auto advance = [&](int64_t own, int64_t) {
            progress.advance(done + own, std::ssize(weights.tensors));
        };
        writeShard(folder, name, shards[number - 1], number == 1 ? weights.annotations : "",
                   {progress.stop, advance});
        done += std::ssize(shards[number - 1]);
        for (const PendingTensor& tensor : shards[number - 1])
            index["weight_map"][tensor.name] = name;
    }
    if (shards.size() > 1)
        folder.write("model.safetensors.index.json", jsonText(index, 2) + '\n');
}

/// The weights and the plan of an earlier export, which would be loaded in place of the new ones.
void removeOutdated(const AtomicFolder& folder)
{
    static const std::regex own(
        R"(model(-\d+-of-\d+)?\.safetensors(\.index\.json)?|freeze_plan\.py)");
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder.path(), ignored)) {
        if (const std::string name = entry.path().filename();
            std::regex_match(name, own) && !folder.has(name))
            fs::remove(entry.path());
    }
}

} // namespace

void writeHubModel(const Network& original, const Network& edited, AtomicFolder& folder,
                   int64_t shardBytes, const Progress& progress)
{
    const std::optional<HubSource> source = HubSource::of(edited);
    if (!source)
        fail("the model has no config.json of transformers on this machine, which such a folder "
             "needs. "
             "Export weights or a plan instead");
    std::error_code ignored;
    if (fs::equivalent(source->folder, folder.path(), ignored))
        fail("the model has its configuration from this folder; choose another");
    if (fs::exists(folder.path() / "adapter_config.json", ignored))
        fail("it holds an adapter, which transformers would load instead; choose another folder");
    planOfWeights(original, edited, "a Hugging Face folder", progress);

    const HubWeights weights(edited);
    const std::string config = configFor(original, edited, *source, weights);
    folder.write("config.json", config);
    if (!weights.freeze.frozen.empty())
        folder.write("freeze_plan.py", planScript(weights.freeze, {}));
    // An adapter may have brought a tokenizer of its own.
    if (edited.origin().binding && !edited.origin().adapterConfig.empty())
        copyCompanions(edited.origin().path, false, folder);
    copyCompanions(source->folder, config.find("\"auto_map\"") != config.npos, folder);
    writeShards(weights, folder, shardBytes, progress);
    edited.origin().requireUnchanged();
    folder.commit();
    removeOutdated(folder);
}

} // namespace moduscope
