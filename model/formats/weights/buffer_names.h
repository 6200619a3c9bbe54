#pragma once

#include "model/core/network.h"

#include <functional>
#include <unordered_set>

namespace moduscope::weights {

/// Whether the common libraries give this name to a buffer. `exists` says whether the same file
/// has a tensor of some other name.
inline bool isNamedLikeBuffer(const std::string& name, const Shape& shape,
                              const std::function<bool(const std::string&)>& exists)
{
    static const std::unordered_set<std::string_view> names = {"position_ids",
                                                               "token_type_ids",
                                                               "inv_freq",
                                                               "cos_cached",
                                                               "sin_cached",
                                                               "masked_bias",
                                                               "causal_mask",
                                                               "attn_mask",
                                                               "relative_position_index",
                                                               "relative_coords_table",
                                                               "attention_bias_idxs",
                                                               "weight_mask",
                                                               "bias_mask",
                                                               "weight_u",
                                                               "_u",
                                                               "_v",
                                                               "n_averaged",
                                                               "anchors",
                                                               "anchor_grid",
                                                               "_extra_state",
                                                               "version",
                                                               "_float_tensor",
                                                               "zero_point"};
    const std::string_view own = lastComponent(name);
    const auto hasSibling = [&](std::string_view sibling) {
        return exists(joinPath(parentPath(name), sibling));
    };
    // GPT-2 keeps its causal mask as `attn.bias`.
    const bool isMask = own == "bias" && shape.size() == 4 && shape[2] == shape[3] && shape[2] > 1
        && name.find("att") != std::string::npos;
    // Elsewhere, as under weight normalisation, these two are parameters.
    return isStatistic(name) || names.contains(own) || isMask
        || (own == "weight_v" && hasSibling("weight_u"))
        || (own == "scale" && hasSibling("zero_point"));
}

} // namespace moduscope::weights
