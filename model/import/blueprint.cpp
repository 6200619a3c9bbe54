#include "model/import/blueprint.h"

#include "model/base/atomic_file.h"
#include "model/base/checksum.h"
#include "model/base/environments.h"
#include "model/base/files.h"
#include "model/import/python.h"

#include <fstream>

namespace moduscope {
namespace {

namespace fs = std::filesystem;

fs::path cachedBlueprint(const std::string& key)
{
    const fs::path cache = userFolder("XDG_CACHE_HOME", ".cache");
    if (cache.empty())
        fail("there is no cache");
    return cache / "graphs" / key;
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
    try {
        Blueprint found(cachedBlueprint(key));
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
    const std::string file = scratch->file("request.json");
    request["folder"] = scratch->path();
    if (!(std::ofstream(file) << jsonText(request) << std::flush))
        fail("cannot write ", file);
    runInPython({{"--build", file}, packages}, progress);
    Blueprint drawn(scratch->path());
    drawn.m_scratch = scratch;
    return drawn;
}

void Blueprint::remember(const std::string& key) const
{
    const auto write = [&](const fs::path& name, const auto& content) {
        AtomicFile file(cachedBlueprint(key) / name);
        file.write([&](std::ostream& stream) { stream << content; });
        file.commit();
    };
    try {
        fs::create_directories(cachedBlueprint(key));
        for (const fs::path& path : {ownTensors(), graph()}) {
            if (!path.empty())
                write(path.filename(), openForReading(path).rdbuf());
        }
        write("model.json", jsonText(model)); // last, as it vouches for the others
    } catch (const std::exception&) {
        return;
    }
}

} // namespace moduscope
