#include "model/import/blueprint.h"

#include "model/base/atomic_file.h"
#include "model/base/checksum.h"
#include "model/base/environments.h"
#include "model/base/files.h"
#include "model/import/python.h"

namespace moduscope {
namespace {

namespace fs = std::filesystem;

/// Empty if the user has no cache.
fs::path cachedBlueprint(const std::string& key)
{
    const fs::path cache = userFolder("XDG_CACHE_HOME", ".cache");
    return cache.empty() ? cache : cache / "graphs" / key;
}

} // namespace

Blueprint::Blueprint(fs::path folder)
    : model(parseJson<nlohmann::json>(readText(folder / "model.json")))
    , m_folder(std::move(folder))
{
}

fs::path Blueprint::graph() const
{
    return model.at("has_graph") ? m_folder / "graph.pt2" : fs::path();
}

std::optional<Blueprint> Blueprint::recall(const std::string& key)
{
    const fs::path folder = cachedBlueprint(key);
    if (folder.empty())
        return std::nullopt;
    try {
        Blueprint found(folder);
        for (const auto& file : found.model.at("code").items()) {
            if (sha256Of(file.key()) != file.value().get<std::string>())
                return std::nullopt;
        }
        return found;
    } catch (const std::exception&) {
        return std::nullopt; // absent or damaged, so it is drawn again
    }
}

Blueprint Blueprint::draw(OrderedJson request, const Strings& packages, const Progress& progress)
{
    const auto scratch = std::make_shared<TemporaryFolder>();
    request["folder"] = scratch->path();
    runInPython({{"--build", scratch->write("request.json", jsonText(request))}, packages},
                progress);
    Blueprint drawn(scratch->path());
    drawn.m_scratch = scratch;
    return drawn;
}

void Blueprint::remember(const std::string& key) const
{
    const fs::path folder = cachedBlueprint(key);
    // The model comes last, as it vouches for the others.
    for (const fs::path& file :
         {ownTensors(), graph(), fs::path(m_scratch->write("model.json", jsonText(model)))}) {
        if (folder.empty() || (!file.empty() && !copyIntoCache(file, folder / file.filename())))
            return;
    }
}

} // namespace moduscope
