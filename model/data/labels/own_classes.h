#pragma once

#include "model/data/dataset.h"

#include <algorithm>

namespace moduscope {

/// How many outputs a new head needs for the data's own labels. 0 if they are not listed.
inline int64_t ownClassCount(const Dataset& data)
{
    return std::ranges::count_if(data.mapping(), [](const MappedLabel& label) {
        return label.id != ignoredLabel && !label.label.empty();
    });
}

} // namespace moduscope
