#pragma once

#include "model/data/dataset.h"

namespace moduscope {

/// Images and their masks, however they were found.
struct MaskPairs {
    struct Pair {
        /// Relative to `folder`, or absolute. `mask` is empty if there is none.
        std::string image;
        std::string mask;
        /// In a list. Otherwise 0.
        int64_t line = 0;
    };

    std::filesystem::path folder;
    std::vector<Pair> pairs;
    /// The folders and lists whose changes could change the pairs.
    Strings sources;
    Strings notes;
    Strings warnings;
};

/// Reads every mask once, to count its labels. A pair whose mask is missing, damaged or of another
/// size than its image is unreadable.
std::shared_ptr<Dataset> openMaskedImages(MaskPairs found, const DataRequest& request);

} // namespace moduscope
