#pragma once

// Private to the engine: this header includes Torch.

#include "model/graph/cost.h"
#include "model/graph/listing.h"

#include <ATen/record_function.h>

#include <unordered_map>

namespace moduscope {

/// Watches the ATen operators that this thread runs while it lives, as PyTorch's profiler does,
/// and so needs no help from the program. It sees inside composite operators such as `einsum`.
class Meter {
public:
    Meter(const Listing& listing, const std::vector<Tensor>& inputs);
    ~Meter();
    Meter(const Meter&) = delete;
    Meter& operator=(const Meter&) = delete;

    /// To be called as each site ends, every operator among them.
    Cost finish(SiteId site, const std::vector<Tensor>& outputs);

private:
    /// A tensor, and when it got its present values: at a step, or at -1 for the model's inputs.
    struct Read {
        const void* tensor = nullptr;
        int64_t writtenAt = 0;
        Shape shape;
    };
    /// An operator that no other one called.
    struct Step {
        std::vector<Read> reads;
        int64_t flops = 0;
        std::string uncounted;
    };

    void enter(const at::RecordFunction& call);
    void leave(const at::RecordFunction& call);
    Cost costFrom(size_t first) const;

    const Listing& m_listing;
    at::CallbackHandle m_callback = 0;
    std::vector<Step> m_steps;
    std::unordered_map<const void*, int64_t> m_writtenAt;
    /// The first step of each call that is under way.
    std::unordered_map<SiteId, size_t> m_firstSteps;
    /// The first step that no operator's site has claimed yet.
    size_t m_unclaimed = 0;
    int m_depth = 0;
    /// The depth of the operator whose formula covers what runs now; 0 if there is none.
    int m_countedDepth = 0;
};

} // namespace moduscope
