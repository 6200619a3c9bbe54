#pragma once

#include "model/data/dataset.h"
#include "model/data/labels/label_tally.h"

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
    Strings modelClassNames;
    ClassOrderBasis order;
    Strings notes;
    Strings warnings;
};

/// What is known of the classes that labels are mapped to.
struct KnownClasses {
    const ClassNames& names;
    const LabelMap& map;
    /// How many the model has. 0 if that is not known.
    int64_t count = 0;
};

/// Gives labels their class ids. Data sets and files of predictions are both read by this.
ClassMapping mapLabels(const LabelTally& tally, const KnownClasses& classes);
/// With the request's label map, class names and model.
ClassMapping mapLabels(const LabelTally& tally, const DataRequest& request);
/// The same for a column of labels. An empty tally means that none was found.
ClassMapping mapColumn(const LabelTally& tally, const DataRequest& request);

} // namespace moduscope
