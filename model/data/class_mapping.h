#pragma once

#include "model/data/dataset.h"
#include "model/data/label_tally.h"

namespace moduscope {

/// See the members of Dataset, which adopts it.
struct ClassMapping {
    /// By entry of the tally. Labels that fit no class have `ignoredLabel`.
    std::vector<int64_t> ids;
    /// Sorted for people.
    std::vector<MappedLabel> labels;
    std::string obstacle;
    std::vector<int64_t> mergedClasses;
    Strings classNames;
    Strings notes;
    Strings warnings;
};

/// Gives labels their class ids, through the request's label map and class names.
ClassMapping mapLabels(const LabelTally& tally, const DataRequest& request);
/// The same for a column of labels. An empty tally means that none was found.
ClassMapping mapColumn(const LabelTally& tally, const DataRequest& request);

/// Going by the model's last layer. 0 if it has none.
int64_t likelyClassCount(const Network& network);

} // namespace moduscope
