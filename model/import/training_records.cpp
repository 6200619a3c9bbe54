#include "model/import/training_records.h"

#include "model/base/files.h"
#include "model/base/json.h"
#include "model/base/limits.h"
#include "model/base/mapped_file.h"
#include "model/base/python_json.h"

#include <yaml-cpp/yaml.h>

#include <set>

namespace moduscope {
namespace {

void noteRecord(TrainingRecord& record, const std::string& key, const std::string& value)
{
    static const std::set<std::string> naming = {
        "arch",     "architecture",  "model",   "model_name", "model_arch",   "name",
        "backbone", "backbone_name", "network", "net",        "encoder_name", "timm_model"};
    static const std::set<std::string> settings = {
        "input_size",  "img_size",     "in_chans",   "mean",          "std",
        "crop_pct",    "crop_mode",    "gp",         "interpolation", "bn_eps",
        "global_pool", "model_kwargs", "model_args", "label_names",   "pretrained_cfg"};
    if (settings.contains(key))
        record.settings.emplace(key, value);
    if (naming.contains(key) && value.size() > 2 && (value[0] == '"' || value[0] == '\'')) {
        // Without the quotes, and without a start such as "hf-hub:timm/".
        const std::string name = value.substr(1, value.size() - 2);
        record.names.push_back(lowercase(name.substr(name.find_last_of(":/") + 1)));
    }
}

TrainingRecord recordInFile(const Origin& origin)
{
    TrainingRecord record;
    std::string arguments;
    for (const auto& [key, value, hasTensors] : origin.contents) {
        // A folder's config.json is listed too, but abridged.
        if (key.starts_with("config.") && origin.format == Format::Safetensors)
            continue;
        if (lastComponent(parentPath(key)) == "model_kwargs")
            arguments += concat(inQuotes(lastComponent(key)), ": ", value, ", ");
        else if (!hasTensors && std::ranges::count(key, '.') < 3)
            noteRecord(record, std::string(lastComponent(key)), value);
    }
    if (!arguments.empty())
        record.settings["model_kwargs"] = '{' + arguments + '}';
    return record;
}

/// Aliases can make a short text stand for any number of values, hence the allowance.
OrderedJson jsonOfYaml(const YAML::Node& node, int depth, Allowance& values)
{
    values.spend(1);
    OrderedJson json;
    if (node.IsScalar()) {
        json = OrderedJson::parse(node.Scalar(), nullptr, /*allow_exceptions=*/false);
        return json.is_discarded() ? OrderedJson(node.Scalar()) : json;
    }
    for (const auto& child : depth > 0 ? node : YAML::Node()) {
        if (node.IsMap())
            json[child.first.Scalar()] = jsonOfYaml(child.second, depth - 1, values);
        else
            json.push_back(jsonOfYaml(child, depth - 1, values));
    }
    return json;
}

TrainingRecord recordBeside(const std::filesystem::path& path)
{
    constexpr size_t largest = size_t{8} << 20;
    const std::string text = readText(path, largest);
    Allowance values(10'000, "values");
    const OrderedJson json = path.extension() == ".json" ? parseJson(withoutNonFinite(text))
                                                         : jsonOfYaml(YAML::Load(text), 3, values);
    TrainingRecord record;
    for (const auto& item : json.items())
        noteRecord(record, item.key(), jsonText(item.value()));
    return record;
}

} // namespace

std::filesystem::path folderOfWeights(const Network& weights)
{
    const Origin& origin = weights.origin();
    const auto& file = origin.files.empty() ? origin.path : origin.files.front()->path();
    return std::filesystem::absolute(file).parent_path().lexically_normal();
}

std::vector<TrainingRecord> trainingRecordsOf(const Network& weights)
{
    std::vector<TrainingRecord> records = {recordInFile(weights.origin())};
    for (const char* name : {"config.json", "args.yaml", "hparams.yaml", "config.yaml"}) {
        const std::filesystem::path path = folderOfWeights(weights) / name;
        try {
            if (std::filesystem::exists(path))
                records.push_back(recordBeside(path));
        } catch (const std::exception& exception) {
            records.push_back({.fault = concat("What ", name, " beside it records was not used: ",
                                               toError(exception).what(), '.')});
        }
    }
    return records;
}

} // namespace moduscope
