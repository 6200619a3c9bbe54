#include "model/core/origin.h"

#include "model/base/mapped_file.h"

#include <algorithm>
#include <array>
#include <set>

namespace moduscope {

std::string_view formatName(Format format)
{
    return std::array{"pt2", "torchscript", "checkpoint", "safetensors"}.at(size_t(format));
}

std::string_view formatTitle(Format format)
{
    return std::array{"torch.export", "TorchScript", "PyTorch checkpoint", "safetensors"}.at(
        size_t(format));
}

std::string displayName(const std::filesystem::path& path)
{
    std::filesystem::path named = path.has_filename() ? path : path.parent_path();
    if (named.parent_path().filename() == "snapshots"
        && named.parent_path().parent_path().filename().string().starts_with("models--"))
        named = named.parent_path().parent_path();
    const std::string name = named.filename();
    return name.starts_with("models--") ? name.substr(name.rfind("--") + 2) : name;
}

std::string Origin::fileName() const
{
    return displayName(path);
}

Strings Origin::networkKeys() const
{
    Strings keys = {key.empty() ? "." : key};
    keys.insert(keys.end(), otherKeys.begin(), otherKeys.end());
    if (!key.empty() && (!otherKeys.empty() || format == Format::TorchScript))
        keys.emplace_back(".");
    return keys;
}

void Origin::requireUnchanged() const
{
    for (const auto& file : files) {
        if (!file->isUnchanged()) {
            fail(file->path().string(),
                 " has changed since it was opened, so its values can no "
                 "longer be read. Open it again: in the window, Reload keeps the edits");
        }
    }
}

void Origin::verify(const Progress& progress) const
{
    for (const auto& file : files) {
        if (file->path() == path)
            file->verify(progress);
        else
            inContext(file->path().filename().string(), [&] { file->verify(progress); });
    }
}

const Strings& scoreKindNames()
{
    static const Strings names = {"logits", "probabilities", "regression"};
    return names;
}

ScoreKind scoreKindNamed(const std::string& name)
{
    const auto found = std::ranges::find(scoreKindNames(), name);
    if (found == scoreKindNames().end())
        fail("unknown kind of scores ", inQuotes(name), "; use one of ", join(scoreKindNames()));
    return ScoreKind(found - scoreKindNames().begin());
}

void Origin::setClassNames(const Strings& names)
{
    if (names == classNames)
        return;
    classNames = names;
    classAliases.clear();
    std::erase_if(contents, [](const Content& entry) { return entry.key == "class_names"; });
}

void Origin::forgetFits(const Strings& tensors)
{
    const std::set<std::string> gone(tensors.begin(), tensors.end());
    for (Fit& fit : fits)
        std::erase_if(fit.tensors, [&](const std::string& name) { return gone.contains(name); });
    std::erase_if(fits, [](const Fit& fit) { return fit.tensors.empty(); });
}

} // namespace moduscope
