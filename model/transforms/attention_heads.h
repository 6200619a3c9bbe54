#pragma once

#include "model/core/network.h"

namespace moduscope {

/// One multi-head attention of a forward pass.
struct AttentionLayer {
    /// The module whose `forward` runs it.
    std::string path;
    /// Its fused operator, or else its softmax.
    SiteId site = 0;
    /// The matrices that read its heads side by side: the output projection, and an adapter's first
    /// half. Empty if anything else mixes the heads first.
    Strings projections;
};

/// In the order in which they run, with a module that is called again listed once.
std::vector<AttentionLayer> findAttention(const Network& network);

/// How many heads of queries each has, which one pass over the file's example shows.
std::vector<int64_t> headCountsOf(const Network& network, const std::vector<AttentionLayer>& layers,
                                  const Progress& progress);

} // namespace moduscope
