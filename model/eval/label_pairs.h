#pragma once

#include "model/data/class_names.h"
#include "model/data/label_map.h"

#include <array>
#include <functional>

namespace moduscope {

/// True and predicted labels as a file writes them: ids or names.
struct LabelColumns {
    /// The true ones, then the predicted ones.
    std::array<Strings, 2> sides;
    /// For errors: "line 12".
    std::function<std::string(size_t row)> placeOf;
};

struct LabelIds {
    /// Like LabelColumns::sides. A true one may be -100.
    std::array<std::vector<int64_t>, 2> sides;
    /// By id. Empty if there are none.
    Strings names;
    Strings warnings;
};

/// Applies the map to both sides. Without known names, names count up in sorted order, as in
/// scikit-learn. Throws Error, naming the row, for a label that fits no class.
LabelIds resolveLabels(const LabelColumns& columns, const ClassNames& names, const LabelMap& map);

} // namespace moduscope
