#include "model/import/recognition.h"

#include "model/base/files.h"
#include "model/base/json.h"
#include "model/base/mapped_file.h"
#include "model/base/python_json.h"
#include "model/import/architecture_index.h"
#include "model/import/training_records.h"

#include <algorithm>
#include <set>

namespace moduscope {
namespace {

namespace fs = std::filesystem;

/// Nothing unless the file is JSON with that text in it.
std::optional<std::string> textInConfig(const fs::path& file, const char* key)
{
    try {
        const auto value = parseJson<nlohmann::json>(withoutNonFinite(readText(file))).at(key);
        return value.is_null() ? "" : value.get<std::string>();
    } catch (const std::exception&) {
        return std::nullopt;
    }
}

/// The name of its first file, up to a dot or the number of a shard.
std::string stemOfWeights(const Network& weights)
{
    const std::string name = weights.origin().files.front()->path().filename();
    return name.substr(0, std::min(name.find('.'), name.find("-0")));
}

Recognition exactly(const std::string& spec)
{
    return {.candidates = {spec}, .rivals = {spec}};
}

/// Keeps those that pass, unless none does. Returns the others.
template <typename Test>
std::vector<Resemblance> prefer(std::vector<Resemblance>& all, const Test& passes)
{
    const auto rest = std::ranges::stable_partition(all, passes);
    if (rest.begin() == all.begin())
        return {};
    std::vector<Resemblance> others(rest.begin(), rest.end());
    all.erase(rest.begin(), rest.end());
    return others;
}

Recognition byIndex(const Network& weights)
{
    Strings names;
    for (const TrainingRecord& record : trainingRecordsOf(weights))
        std::ranges::copy(record.names, std::back_inserter(names));
    const auto recordedName = [&](const Resemblance& one) {
        const std::string& spec = one.entry->spec;
        const auto found =
            std::ranges::find(names, spec.substr(spec.find(':') + 1), [](const std::string& name) {
                return name.substr(0, name.find('.'));
            });
        return found == names.end() ? std::string() : *found;
    };
    const auto isRecorded = [&](const Resemblance& one) { return !recordedName(one).empty(); };

    // Other shapes are right if the run's recorded arguments have changed them.
    std::vector<Resemblance> found = lookUp(weights);
    std::erase_if(found, [&](const auto& one) { return !one.hasTensors && !isRecorded(one); });
    prefer(found, &Resemblance::hasTensors);
    prefer(found, &Resemblance::hasModules);
    prefer(found, isRecorded);
    const std::vector<Resemblance> unpublished =
        prefer(found, [](const Resemblance& one) { return one.entry->isPublished; });

    Recognition result;
    std::set<std::pair<uint64_t, int>> computations;
    const auto isNew = [&](const Resemblance& one) {
        return computations.emplace(one.entry->tensors, one.entry->computes).second;
    };
    for (const Resemblance& one : found) {
        const bool mayHaveTag = one.entry->spec.starts_with("timm:") && isRecorded(one);
        const std::string spec = mayHaveTag ? "timm:" + recordedName(one) : one.entry->spec;
        if (std::ranges::count(result.candidates, spec) == 0)
            result.candidates.push_back(spec);
        if (isNew(one))
            result.rivals.push_back(spec);
    }
    for (const Resemblance& one : unpublished) {
        if (isNew(one))
            result.unlikely.push_back(one.entry->spec);
    }
    return result;
}

} // namespace

Error Recognition::question(const std::string& finding) const
{
    if (rivals.empty())
        return Error("it has weights but no forward pass, and is none of timm's or torchvision's "
                     "classifiers. Name its class or architecture with --as");
    std::vector<Answer> answers;
    for (const std::string& rival : rivals)
        answers.push_back({Answer::Setting::Architecture, rival, rival});
    return Error(
        concat("its weights fit architectures that compute different things: ", join(candidates),
               ". ", finding, finding.empty() ? "" : " ", "Name the right one with --as"),
        {}, answers);
}

Recognition recognise(const Network& weights)
{
    const Origin& origin = weights.origin();
    if ((origin.format != Format::Checkpoint && origin.format != Format::Safetensors)
        || origin.files.empty())
        return {};
    const fs::path folder = folderOfWeights(weights);
    const std::string stem = stemOfWeights(weights);

    if (auto base = textInConfig(folder / "adapter_config.json", "base_model_name_or_path");
        base && stem == "adapter_model") {
        // A relative path is from wherever the training ran, which is often above the adapter.
        std::error_code ignored;
        for (fs::path above = folder; !base->empty() && above.has_relative_path();
             above = above.parent_path()) {
            if (fs::exists(above / *base / "config.json", ignored))
                base = (above / *base).lexically_normal();
        }
        Recognition result = exactly("hf:" + *base);
        result.base = base;
        return result;
    }
    // Any other file beside a config.json may be anything, such as an optimiser.
    const bool isOfFolder =
        stem == "model" || stem == "pytorch_model" || origin.files.front()->path() != origin.path;
    if (isOfFolder && textInConfig(folder / "config.json", "model_type"))
        return exactly("hf:" + folder.string());
    return byIndex(weights);
}

} // namespace moduscope
