#pragma once

#include "model/core/origin.h"

namespace moduscope {

/// What PEFT's `adapter_config.json` says about the adapters beside it.
class AdapterConfig {
public:
    /// Nothing if the file has none. Throws Error if it cannot be read.
    static std::optional<AdapterConfig> of(const Origin& origin);

    /// The alpha for which the layer's scale is alpha / rank, also under rsLoRA. Throws Error for a
    /// kind of adapter that is not plain LoRA or DoRA, and for a rank that it does not give.
    double alphaOf(const std::string& layer, int64_t rank) const;
    /// Throws Error unless the adapters compute the same on another copy of their base model.
    void requireLoadable(bool takesDora) const;

    bool isDora = false;
    /// The weights are stored as [inputs, outputs].
    bool hasInputsFirst = false;

private:
    /// By regular expression, in the order of the file.
    using Patterns = std::vector<std::pair<std::string, double>>;

    double m_alpha = 0;
    double m_rank = 0;
    bool m_isRankStabilised = false;
    Patterns m_alphas;
    Patterns m_ranks;
    /// The setting that Moduscope cannot follow, and the one that has changed the base weights.
    std::string m_unsupported;
    std::string m_baseChange;
};

} // namespace moduscope
