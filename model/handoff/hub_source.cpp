#include "model/handoff/hub_source.h"

#include "model/base/files.h"
#include "model/base/hub_cache.h"
#include "model/core/binding.h"
#include "model/formats/annotations.h"
#include "model/import/training_records.h"

#include <regex>

namespace moduscope {

std::optional<HubSource> HubSource::of(const Network& network)
{
    const Origin& origin = network.origin();
    const std::string spec = origin.binding ? origin.binding->spec
        : network.hasProgram()              ? annotationsOf(network).spec
                                            : "hf:" + folderOfWeights(network).string();
    if (!spec.starts_with("hf:"))
        return std::nullopt;
    HubSource source{spec.substr(3), spec.substr(3)};
    std::error_code ignored;
    if (!std::filesystem::is_directory(source.folder, ignored))
        source.folder = hubSnapshotOf(source.name, {});
    // The spec may be from a file, which must not get some other program's settings exported.
    if (source.folder.empty() || !std::filesystem::exists(source.folder / "config.json", ignored)
        || readText(source.folder / "config.json").find("\"model_type\"") == std::string::npos)
        return std::nullopt;

    static const std::regex cached(R"(.*/models--([^/]+)/snapshots/[^/]+/?)");
    if (std::smatch match; std::regex_match(source.name, match, cached))
        source.name = std::regex_replace(match.str(1), std::regex("--"), "/");
    const bool isWrapped = network.outline().findNode("base_model.model").has_value();
    source.qualifiedType = network.module(isWrapped ? "base_model.model" : "")->qualifiedType;
    return source;
}

std::string withoutPeft(const std::string& name)
{
    static const std::regex added(
        R"(^base_model\.model\.|\.(base_layer|original_module|modules_to_save\.[^.]+)(?=\.|$))");
    return std::regex_replace(name, added, "");
}

bool isPeftOriginal(const std::string& name)
{
    return name.find(".original_module.") != name.npos;
}

} // namespace moduscope
