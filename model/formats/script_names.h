#pragma once

#include "model/base/text.h"

namespace moduscope {

/// "torch.nn.modules.conv.Conv2d" for a TorchScript class name, without what TorchScript adds.
inline std::string unmangled(std::string_view className)
{
    Strings atoms = split(className, '.');
    std::erase_if(atoms, [](const std::string& atom) {
        return atom == "__torch__" || atom.starts_with("___torch_mangle_");
    });
    return join(atoms, ".");
}

} // namespace moduscope
