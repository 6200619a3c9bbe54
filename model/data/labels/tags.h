#pragma once

#include "model/data/dataset.h"
#include "model/data/labels/label_tally.h"

namespace moduscope {

inline constexpr std::string_view multiLabelName = "multi-label";

/// Labels of which a sample may have several, or none.
struct TagTable {
    LabelTally tally{LabelStyle::Written};
    /// For each sample, entries of the tally.
    std::vector<std::vector<int64_t>> rows;
    /// Each entry is a column of the data, which so says nothing about any other class.
    bool areColumns = false;
    Strings warnings;

    /// With a column for each of `names`. `has` says whether a row has a column's tag.
    static TagTable ofColumns(const Strings& names, size_t rows,
                              const std::function<bool(size_t row, size_t column)>& has);
    /// The same for columns that are the class ids.
    static TagTable ofMultiHot(size_t columns, size_t rows,
                               const std::function<bool(size_t row, size_t column)>& has);
};

/// Whether the options say that labels are tags, or else the model's configuration does.
bool asksForTags(const DataRequest& request);
/// False where the options name another task.
bool allowsTags(const DataRequest& request);

} // namespace moduscope
