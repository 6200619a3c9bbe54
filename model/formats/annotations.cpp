#include "model/formats/annotations.h"

#include "model/analysis/adapters.h"
#include "model/core/network.h"
#include "model/core/tree_builder.h"
#include "model/data/preprocessing.h"
#include "model/io/json.h"

namespace moduscope {
namespace {

using Json = nlohmann::json;

constexpr const char* fileName = "moduscope.json";
constexpr const char* heldKey = "held_statistics";
constexpr const char* adaptersKey = "lora_alpha";
constexpr const char* imageNetKey = "had_imagenet_head";

int sideOf(const Json& side)
{
    if (!side.is_number_integer() || side < 1 || side > PreprocessingRequest::largestSide)
        fail(jsonText(side), " is not the length of an image's side");
    return side.get<int>();
}

/// [height, width], or one number for a square.
Preprocessing::Size sizeOf(const Json& size)
{
    return size.is_array() ? Preprocessing::Size{sideOf(size.at(1)), sideOf(size.at(0))}
                           : Preprocessing::Size{sideOf(size), sideOf(size)};
}

Preprocessing preprocessingOf(const Json& json)
{
    Preprocessing result{.mean = json.value("mean", std::vector<double>()),
                         .deviation = json.value("std", std::vector<double>()),
                         .filter = filterNamed(json.value("interpolation", "bilinear"))};
    if (std::ranges::count(result.deviation, 0.0) > 0)
        fail("std must not be 0");
    if (const Json resize = json.value("resize", Json()); resize.is_array())
        result.stretch = sizeOf(resize);
    else if (!resize.is_null())
        result.resize = sideOf(resize);
    if (const Json crop = json.value("crop", Json()); !crop.is_null())
        result.crop = sizeOf(crop);
    return result;
}

Annotations annotationsOf(const Json& json)
{
    Annotations result;
    const auto read = [&](const char* key, auto& target) {
        if (json.contains(key) && !json.at(key).is_null())
            inContext(key, [&] { json.at(key).get_to(target); });
    };
    read("class_names", result.classNames);
    read(heldKey, result.heldStatistics);
    read(adaptersKey, result.adapters);
    read(imageNetKey, result.hadImageNetHead);
    read("class_aliases", result.classAliases);
    read("checkpoint_names", result.checkpointNames);
    read("tokenizer", result.tokenizer);
    read("tokenizer_options", result.tokenizerOptions);
    read("frozen", result.frozen);
    read("trainable", result.trainable);
    read("order", result.order);
    read("tied", result.tied);
    read("buffers_inferred", result.buffersWereInferred);
    if (json.contains("buffers"))
        read("buffers", result.buffers.emplace());

    for (const char* key : {"source", "tokenizer"}) {
        if (const Json source = json.value(key, Json()); source.is_string())
            result.sources.push_back({key, inQuotes(source.get<std::string>())});
    }
    const Json modules = json.value("modules", Json::object());
    for (const auto& item : modules.items())
        result.modules.push_back(
            {item.key(), item.value().value("class", ""), item.value().value("details", ""),
             item.value().value("called_at", ""), item.value().contains("details")});
    if (const Json steps = json.value("preprocessing", Json()); !steps.is_null()) {
        result.preprocessing = std::make_shared<const Preprocessing>(
            inContext("preprocessing", [&] { return preprocessingOf(steps); }));
        result.sources.push_back({"preprocessing", result.preprocessing->describe()});
    }
    return result;
}

/// The names of the tensors that `wanted` accepts.
template <typename Predicate> Strings namesWhere(const Network& network, const Predicate& wanted)
{
    Strings names;
    for (const Outline::TensorName& name : network.outline().tensorNames()) {
        if (wanted(network.tensor(name.tensor)))
            names.push_back(name.name);
    }
    return names;
}

std::map<std::string, double> alphasOf(const Network& network)
{
    std::map<std::string, double> alphas;
    for (const Adapter& adapter : findAdapters(network)) {
        if (adapter.alpha)
            alphas[adapter.layer] = *adapter.alpha;
    }
    return alphas;
}

/// Takes out of the importer's notes what edits have made untrue.
void dropOutdatedNotes(OrderedJson& json, const Network& network)
{
    if (network.origin().classNames.empty()) {
        json.erase("class_names");
        json.erase("class_aliases");
    }
    if (!json.contains("modules"))
        return;
    OrderedJson kept = OrderedJson::object();
    for (auto& item : json.at("modules").items()) {
        if (!network.outline().findNode(item.key()))
            continue;
        const Module& module = *network.module(item.key());
        if (module.settings.empty()) {
            item.value().erase("details");
            item.value()["class"] = module.qualifiedType;
        }
        kept.emplace(item.key(), std::move(item.value()));
    }
    json["modules"] = std::move(kept);
}

} // namespace

void Annotations::describe(TreeBuilder& tree) const
{
    for (const ModuleNote& note : modules)
        tree.describeModule(note.path, note.qualifiedType,
                            note.hasDetails ? std::vector<Setting>{{{}, note.details}}
                                            : std::vector<Setting>());
    for (const auto& [layer, alpha] : adapters) {
        tree.describeModule(joinPath(layer, "lora_A"), std::string(adapterType),
                            adapterSettings(alpha));
        tree.describeModule(joinPath(layer, "lora_B"), std::string(adapterType), {});
    }
}

void Annotations::describe(Origin& origin) const
{
    if (!classNames.empty())
        origin.classNames = classNames;
    origin.classAliases = classAliases;
    origin.preprocessing = preprocessing;
    origin.hadImageNetHead = hadImageNetHead;
    origin.checkpointNames = checkpointNames;
    for (const ModuleNote& note : modules) {
        if (!note.source.empty())
            origin.callSites[note.path] = note.source;
    }
    std::ranges::copy(sources, std::back_inserter(origin.contents));
    if (!classNames.empty())
        origin.contents.push_back({"class_names",
                                   concat(inQuotes(classNames.front()), " and ",
                                          groupedDigits(std::ssize(classNames) - 1), " more")});
}

Annotations parseAnnotations(std::string_view text, Strings& warnings)
{
    try {
        return text.empty() ? Annotations() : annotationsOf(parseJson<Json>(text));
    } catch (const std::exception& exception) {
        warnings.push_back(
            concat("The file's ", fileName, " was ignored: ", toError(exception).what()));
        return {};
    }
}

Annotations readAnnotations(const ExtraFiles& files, Strings& warnings)
{
    const auto file = files.find(fileName);
    return file == files.end() ? Annotations() : parseAnnotations(file->second, warnings);
}

ExtraFiles annotatedExtraFiles(const Network& network)
{
    const Strings held = namesWhere(network, [](const TensorEntry& entry) { return entry.held; });
    ExtraFiles files = network.program().extraFiles();
    Strings problems;
    const Annotations old = readAnnotations(files, problems);
    const std::map<std::string, double> alphas = alphasOf(network);
    if (old.heldStatistics == held && old.adapters == alphas
        && old.hadImageNetHead == network.origin().hadImageNetHead
        && (!network.program().hasEdits() || !files.contains(fileName)))
        return files;
    const bool isUsable = problems.empty() && !files[fileName].empty();
    OrderedJson json = isUsable ? parseJson(files[fileName]) : OrderedJson{{"version", 1}};
    json[heldKey] = held;
    json.erase(adaptersKey);
    if (!alphas.empty())
        json[adaptersKey] = alphas;
    if (network.origin().hadImageNetHead)
        json[imageNetKey] = true;
    dropOutdatedNotes(json, network);
    files[fileName] = jsonText(json);
    return files;
}

std::string stateDictAnnotations(const Network& network)
{
    const Origin& origin = network.origin();
    OrderedJson json = {{"version", 1}};
    const auto list = [&](const char* key, const auto& wanted) {
        json[key] = namesWhere(
            network, [&](const TensorEntry& entry) { return entry.persistent && wanted(entry); });
    };
    list("frozen",
         [](const TensorEntry& e) { return e.isParameter() && e.isRecorded && !e.requiresGrad; });
    list("trainable", [](const TensorEntry& e) { return e.isRecorded && e.requiresGrad; });
    list(heldKey, [](const TensorEntry& e) { return e.held; });
    list("buffers", [](const TensorEntry& e) { return !e.isParameter(); });
    json["buffers_inferred"] = !origin.buffersAreKnown;
    if (origin.orderIsKnown)
        list("order", [](const TensorEntry&) { return true; });
    for (const Outline::TensorName& name : network.outline().tensorNames()) {
        const Strings names = network.outline().namesOf(name.tensor);
        if (names.size() > 1 && names.front() == name.name)
            json["tied"].push_back(names);
    }
    if (const auto alphas = alphasOf(network); !alphas.empty())
        json[adaptersKey] = alphas;
    if (!origin.classNames.empty())
        json["class_names"] = origin.classNames;
    return jsonText(json);
}

} // namespace moduscope
