#pragma once

#include "model/data/labels/label_map.h"
#include "model/formats/class_names.h"

#include <array>
#include <functional>

namespace moduscope {

/// True and predicted labels as a file writes them: ids or names.
struct LabelColumns {
    /// The true ones, then the predicted ones.
    std::array<Strings, 2> sides;
    /// The line of a row, or in arrays its number.
    std::function<int64_t(size_t row)> placeOf;
    /// They come from arrays, and so are never names.
    bool areIds = false;
};

struct LabelIds {
    /// Like LabelColumns::sides. A row that is left out has -100 on both.
    std::array<std::vector<int64_t>, 2> sides;
    /// By id. Empty if there are none.
    Strings names;
    Strings warnings;
};

/// Reads both sides as mapLabels() reads those of data. Without known names, names count up in
/// sorted order, as in scikit-learn. Throws Error, naming the row, for a label that fits no class.
LabelIds resolveLabels(const LabelColumns& columns, const ClassNames& names, const LabelMap& map);

} // namespace moduscope
