#include "model/runtime/meter.h"

#include "model/graph/flops.h"
#include "model/graph/traits.h"

#include <ATen/core/Tensor.h>

namespace moduscope {
namespace {

/// Callbacks are plain functions.
thread_local Meter* currentMeter = nullptr;

std::string_view opOf(const at::RecordFunction& call)
{
    constexpr std::string_view space = "aten::";
    const std::string_view name = call.name();
    return name.starts_with(space) ? name.substr(space.size()) : name;
}

template <typename Values, typename Visit>
void forEachTensor(const Values& values, const Visit& visit)
{
    for (const c10::IValue& value : values) {
        if (value.isList())
            forEachTensor(value.toListRef(), visit);
        else if (value.isTensor() && value.toTensor().defined() && !value.toTensor().is_nested())
            visit(value.toTensor());
    }
}

} // namespace

Meter::Meter(const Listing& listing, const std::vector<Tensor>& inputs)
    : m_listing(listing)
{
    for (const Tensor& input : inputs) {
        if (input.defined())
            m_writtenAt[input.torch().unsafeGetTensorImpl()] = -1;
    }
    currentMeter = this;
    const auto onEnter =
        [](const at::RecordFunction& call) -> std::unique_ptr<at::ObserverContext> {
        if (currentMeter != nullptr)
            currentMeter->enter(call);
        return nullptr;
    };
    const auto onLeave = [](const at::RecordFunction& call, at::ObserverContext*) {
        if (currentMeter != nullptr)
            currentMeter->leave(call);
    };
    // Threads that an operator starts inherit the callbacks, but have no meter.
    m_callback = at::addThreadLocalCallback(at::RecordFunctionCallback(onEnter, onLeave)
                                                .needsInputs(true)
                                                .needsOutputs(true)
                                                .scopes({at::RecordScope::FUNCTION}));
}

Meter::~Meter()
{
    at::removeCallback(m_callback);
    currentMeter = nullptr;
}

void Meter::enter(const at::RecordFunction& call)
{
    if (++m_depth == 1) {
        Step& step = m_steps.emplace_back();
        forEachTensor(call.inputs(), [&](const at::Tensor& tensor) {
            // Those without axes are mostly sizes and other numbers that a graph holds as tensors.
            const auto known = m_writtenAt.find(tensor.unsafeGetTensorImpl());
            if (known != m_writtenAt.end() && tensor.dim() > 0)
                step.reads.push_back({known->first, known->second, tensor.sizes().vec()});
        });
    }
    if (const auto flops =
            m_countedDepth == 0 ? flopsOf(opOf(call), call.inputs()) : std::nullopt) {
        m_steps.back().flops += *flops;
        m_countedDepth = m_depth;
    }
}

void Meter::leave(const at::RecordFunction& call)
{
    if (m_countedDepth == m_depth)
        m_countedDepth = 0;
    if (--m_depth > 0)
        return;
    // A copy of a weight is still a weight, and a copy of an input still that input.
    const std::vector<Read>& reads = m_steps.back().reads;
    const bool isCopy = hasTrait(call.name(), Trait::Copy);
    forEachTensor(call.outputs(), [&](const at::Tensor& tensor) {
        if (isCopy && reads.empty())
            m_writtenAt.erase(tensor.unsafeGetTensorImpl());
        else
            m_writtenAt[tensor.unsafeGetTensorImpl()] = std::ssize(m_steps) - 1;
    });
}

Cost Meter::costFrom(size_t first) const
{
    Cost cost;
    std::set<std::pair<const void*, int64_t>> seen;
    for (size_t i = first; i < m_steps.size(); ++i) {
        cost.flops += m_steps[i].flops;
        if (!m_steps[i].uncounted.empty())
            cost.uncounted.insert(m_steps[i].uncounted);
        for (const Read& read : m_steps[i].reads) {
            if (read.writtenAt < int64_t(first) && seen.emplace(read.tensor, read.writtenAt).second)
                cost.inputShapes.push_back(read.shape);
        }
    }
    return cost;
}

Cost Meter::finish(SiteId site, const std::vector<Tensor>& outputs)
{
    const Site& place = m_listing.sites[site];
    Cost cost;
    if (place.isCall()) {
        const auto opened = m_firstSteps.extract(site);
        cost = costFrom(site == 0 ? 0 : opened ? opened.mapped() : m_steps.size());
    } else {
        for (SiteId call = place.caller; call != 0; call = m_listing.sites[call].caller)
            m_firstSteps.emplace(call, m_unclaimed);
        cost = costFrom(m_unclaimed);
        if (cost.flops == 0 && m_unclaimed < m_steps.size() && !hasTrait(place.op, Trait::Reshape)
            && !hasTrait(place.op, Trait::PassesThrough))
            cost.uncounted.insert(m_steps.back().uncounted = place.op);
        m_unclaimed = m_steps.size();
    }
    for (const Tensor& output : outputs)
        cost.outputBytes += output.byteCount();
    return cost;
}

} // namespace moduscope
