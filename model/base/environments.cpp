#include "model/base/environments.h"

#include <cstdlib>

namespace moduscope {

namespace fs = std::filesystem;

fs::path pathFromVariable(const char* name)
{
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

fs::path userFolder(const char* variable, const char* inHome)
{
    if (const fs::path base = pathFromVariable(variable); !base.empty())
        return base / "moduscope";
    const fs::path home = pathFromVariable("HOME");
    return home.empty() ? fs::path() : home / inHome / "moduscope";
}

std::vector<fs::path> activeEnvironments()
{
    std::vector environments = {pathFromVariable("VIRTUAL_ENV"), pathFromVariable("CONDA_PREFIX")};
    std::erase(environments, fs::path());
    return environments;
}

fs::path ownEnvironment()
{
    const fs::path cache = userFolder("XDG_CACHE_HOME", ".cache");
    return cache.empty() ? fs::path() : cache / "venv";
}

fs::path torchFolderIn(const fs::path& environment)
{
    if (environment.empty())
        return {};
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(environment / "lib", ignored)) {
        if (fs::path folder = entry.path() / "site-packages/torch"; fs::exists(folder, ignored))
            return folder;
    }
    return {};
}

} // namespace moduscope
