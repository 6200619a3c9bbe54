#pragma once

#include "model/formats/torchscript/archive.h"

namespace moduscope::torchscript {

/// Gives the archive a changed module. Instances share their classes, so each instance that
/// changes, and each of its ancestors, gets a class of its own.
void applyRewrite(Archive& archive, const Rewrite& rewrite);

} // namespace moduscope::torchscript
