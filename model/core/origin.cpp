#include "model/core/origin.h"

#include "model/io/mapped_file.h"

#include <algorithm>
#include <array>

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

std::string Origin::fileName() const
{
    return (path.has_filename() ? path : path.parent_path()).filename();
}

Strings Origin::networkKeys() const
{
    Strings keys = {key.empty() ? "." : key};
    keys.insert(keys.end(), otherKeys.begin(), otherKeys.end());
    if (!key.empty() && !otherKeys.empty())
        keys.emplace_back(".");
    return keys;
}

void Origin::requireUnchanged() const
{
    for (const auto& file : files) {
        if (!file->isUnchanged()) {
            fail(file->path().string(),
                 " has changed since it was opened, so its values can no "
                 "longer be read. Save the edits as a recipe, and open it again");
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

} // namespace moduscope
