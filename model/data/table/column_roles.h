#pragma once

#include "model/data/table/columns.h"

namespace moduscope {

/// What the columns of a table are for: as the options say, or else as the header, the cells and
/// the model imply.
struct ColumnRoles {
    Dataset::Kind kind = Dataset::Kind::Features;
    /// The paths of images or sounds, a text or a pair of texts, or the features in order.
    std::vector<size_t> inputs;
    std::optional<size_t> label;
    /// In place of `label`: a column for each tag.
    std::vector<size_t> tags;
    /// The labels are the paths of masks.
    bool hasMasks = false;
    /// The choice, in a sentence.
    std::string description;

    /// Throws Error, with the option that settles it, where there is more than one reading.
    static ColumnRoles of(const Columns& columns, const DataRequest& request);
};

/// The shape of one sample of the model's first input. Empty if its file does not record that.
Shape sampleShapeOf(const Network& network);

} // namespace moduscope
