#pragma once

#include "model/formats/pt2/archive.h"

namespace moduscope::pt2 {

/// Changes the archive's graph and signature. If it throws, the archive is spoilt.
void applyRewrite(Archive& archive, const Rewrite& rewrite);

} // namespace moduscope::pt2
