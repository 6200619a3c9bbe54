#pragma once

#include "model/core/network.h"

namespace moduscope {

/// When a network's modules run and its tensors are first read, counted in sites.
struct Timeline {
    static constexpr SiteId never = -1;

    explicit Timeline(const Network& network);

    /// By SiteId, the last site within it.
    std::vector<SiteId> ends;
    /// By TensorId. A tensor that no operator of the file reads, such as an adapter's or a counter
    /// of batches, goes by the call of its module.
    std::vector<SiteId> firstUses;
};

} // namespace moduscope
