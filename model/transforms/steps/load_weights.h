#pragma once

#include "model/inspect/key_match.h"
#include "model/transforms/step.h"

namespace moduscope {

/// What a `load_weights` step would do.
struct LoadPreview {
    Network file;
    KeyMatch match;

    /// Why the step would fail, listing the keys. Empty if it would not.
    std::string obstacle(const Network& model) const;
};

/// Throws Error for a file that cannot be opened, or a malformed step.
LoadPreview previewLoad(const Network& model, const Step& step, const Progress& progress = {});

} // namespace moduscope
