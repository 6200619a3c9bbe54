#include "model/base/hub_cache.h"

#include "model/base/environments.h"
#include "model/base/text.h"

#include <fstream>

namespace moduscope {
namespace {

namespace fs = std::filesystem;

/// The first of the variables that is set, with its path appended. Empty if none is.
fs::path firstFolder(std::initializer_list<std::pair<const char*, const char*>> places)
{
    for (const auto& [variable, below] : places) {
        if (const fs::path folder = pathFromVariable(variable); !folder.empty())
            return folder / below;
    }
    return {};
}

} // namespace

fs::path hubSnapshotOf(const std::string& name, std::string revision)
{
    const fs::path repository = firstFolder({{"HF_HUB_CACHE", ""},
                                             {"HF_HOME", "hub"},
                                             {"XDG_CACHE_HOME", "huggingface/hub"},
                                             {"HOME", ".cache/huggingface/hub"}})
        / ("models--" + join(split(name, '/'), "--"));
    std::ifstream(repository / "refs" / (revision.empty() ? "main" : revision)) >> revision;
    const fs::path snapshot = repository / "snapshots" / revision;
    std::error_code ignored;
    return !revision.empty() && fs::is_directory(snapshot, ignored) ? snapshot : fs::path();
}

} // namespace moduscope
