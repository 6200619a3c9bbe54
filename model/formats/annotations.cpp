#include "model/formats/annotations.h"

#include "model/base/json.h"
#include "model/core/adapters.h"
#include "model/core/network.h"
#include "model/formats/tree_builder.h"
#include "model/image/preprocessing_json.h"

#include <charconv>
#include <iomanip>

namespace moduscope {
namespace {

using Json = nlohmann::json;

constexpr const char* fileName = "moduscope.json";
constexpr const char* heldKey = "held_statistics";
constexpr const char* adaptersKey = "lora_alpha";
constexpr const char* imageNetKey = "had_imagenet_head";

constexpr size_t digestLength = 16;

Fit fitOf(const Json& json)
{
    Fit fit{json.at("tensors").get<Strings>()};
    const auto& text = json.at("samples").get_ref<const std::string&>();
    for (size_t at = 0; at + digestLength <= text.size(); at += digestLength) {
        const char* end = text.data() + at + digestLength;
        if (std::from_chars(text.data() + at, end, fit.samples.emplace_back(), 16).ptr != end)
            fail("'samples' must be hexadecimal");
    }
    return fit;
}

OrderedJson fitJson(const Fit& fit)
{
    std::ostringstream samples;
    for (const uint64_t digest : fit.samples)
        samples << std::hex << std::setfill('0') << std::setw(digestLength) << digest;
    return {{"tensors", fit.tensors}, {"samples", samples.str()}};
}

/// Sets or erases each key that says how the model is used.
void putUsage(const Origin& origin, OrderedJson& json)
{
    const auto put = [&](const char* key, bool isKnown, const auto& value) {
        if (isKnown)
            json[key] = value;
        else
            json.erase(key);
    };
    put("class_names", !origin.classNames.empty(), origin.classNames);
    put("class_aliases", !origin.classAliases.empty(), origin.classAliases);
    put("preprocessing", origin.preprocessing != nullptr,
        origin.preprocessing ? storedForm(*origin.preprocessing) : OrderedJson());
    put(imageNetKey, origin.hadImageNetHead, true);
    put("new_head", !origin.newHead.empty(), origin.newHead);
    put("untrained_head", origin.isHeadUntrained, true);
    put("scores_output", !origin.scores.output.empty(), origin.scores.output);
    put("scores", origin.scores.kind.has_value(),
        scoreKindNames()[size_t(origin.scores.kind.value_or(ScoreKind()))]);
    put("task", !origin.task.empty(), origin.task);
    OrderedJson fits;
    std::ranges::transform(origin.fits, std::back_inserter(fits), fitJson);
    put("fitted_on", !fits.empty(), fits);
}

Annotations annotationsIn(const Json& json)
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
    read("new_head", result.newHead);
    read("untrained_head", result.isHeadUntrained);
    read("scores_output", result.scores.output);
    read("task", result.task);
    if (json.contains("sound"))
        result.soundExtractor = jsonText(json.at("sound"));
    if (json.contains("scores"))
        result.scores.kind = scoreKindNamed(json.at("scores").get<std::string>());
    for (const Json& fit : json.value("fitted_on", Json::array()))
        result.fits.push_back(inContext("fitted_on", [&] { return fitOf(fit); }));
    if (json.contains("adapter_config"))
        result.adapterConfig = jsonText(json.at("adapter_config"));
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
    if (const Json source = json.value("source", Json()); source.is_string())
        result.spec = source;
    if (const Json language = json.value("language", Json()); language.is_object()) {
        result.language = {language.value("context", int64_t{0}), std::nullopt,
                           language.value("ends", std::vector<int64_t>())};
        if (const Json start = language.value("decoder_start", Json()); start.is_number())
            result.language.decoderStart = start;
    }
    const Json modules = json.value("modules", Json::object());
    for (const auto& item : modules.items())
        result.modules.push_back(
            {item.key(), item.value().value("class", ""), item.value().value("details", ""),
             item.value().value("called_at", ""), item.value().contains("details")});
    if (const Json steps = json.value("preprocessing", Json()); !steps.is_null()) {
        result.preprocessing = std::make_shared<const Preprocessing>(
            inContext("preprocessing", [&] { return preprocessingFrom(OrderedJson(steps)); }));
        result.sources.push_back({"preprocessing", result.preprocessing->describe()});
    }
    return result;
}

/// Its exports of YOLO have the names of their classes, by id, in a file of their own.
Annotations ofUltralytics(const ExtraFiles& files)
{
    try {
        const Json names = parseJson<Json>(files.at("config.txt")).at("names");
        Annotations result;
        for (size_t id = 0; id < names.size(); ++id)
            result.classNames.push_back(names.is_array() ? names.at(id) : names.at(concat(id)));
        return result;
    } catch (const std::exception&) {
        return {}; // there is no such file, or it is another program's
    }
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
    origin.newHead = newHead;
    origin.isHeadUntrained = isHeadUntrained;
    origin.scores = scores;
    origin.task = task;
    origin.fits = fits;
    if (!adapterConfig.empty())
        origin.adapterConfig = adapterConfig;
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
        return text.empty() ? Annotations() : annotationsIn(parseJson<Json>(text));
    } catch (const std::exception& exception) {
        warnings.push_back(
            concat("The file's ", fileName, " was ignored: ", toError(exception).what()));
        return {};
    }
}

Annotations readAnnotations(const ExtraFiles& files, Strings& warnings)
{
    const auto file = files.find(fileName);
    return file == files.end() ? ofUltralytics(files) : parseAnnotations(file->second, warnings);
}

Annotations annotationsOf(const Network& network)
{
    Strings toldOnOpening;
    return network.hasProgram() ? readAnnotations(network.program().extraFiles(), toldOnOpening)
                                : Annotations();
}

ExtraFiles extraFilesWith(const std::string& annotations)
{
    return {{fileName, annotations}};
}

ExtraFiles annotatedExtraFiles(const Network& network)
{
    const Strings held = namesWhere(network, [](const TensorEntry& entry) { return entry.held; });
    ExtraFiles files = network.program().extraFiles();
    Strings problems;
    const Annotations old = readAnnotations(files, problems);
    const std::map<std::string, double> alphas = alphasOf(network);
    Origin asStored;
    old.describe(asStored);
    if (old.heldStatistics == held && old.adapters == alphas
        && usageAnnotations(asStored) == usageAnnotations(network.origin())
        && (!network.program().hasEdits() || !files.contains(fileName)))
        return files;
    const bool isUsable = problems.empty() && !files[fileName].empty();
    OrderedJson json = isUsable ? parseJson(files[fileName]) : OrderedJson{{"version", 1}};
    json[heldKey] = held;
    json.erase(adaptersKey);
    if (!alphas.empty())
        json[adaptersKey] = alphas;
    putUsage(network.origin(), json);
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
    if (!origin.adapterConfig.empty())
        json["adapter_config"] = parseJson(origin.adapterConfig);
    putUsage(origin, json);
    return jsonText(json);
}

std::string usageAnnotations(const Origin& origin)
{
    OrderedJson json = {{"version", 1}};
    putUsage(origin, json);
    return jsonText(json);
}

} // namespace moduscope
