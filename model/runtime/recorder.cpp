#include "model/runtime/recorder.h"

#include <c10/core/impl/VirtualGuardImpl.h>

namespace moduscope {
namespace {

Tensor copyOf(const at::Tensor& tensor)
{
    return Tensor(tensor.detach().to(at::kCPU, false, /*copy=*/true));
}

} // namespace

Recorder::Recorder(const Listing& listing, const Taps& taps, int64_t budget,
                   const std::vector<Tensor>& inputs, const Device& device)
    : m_taps(taps)
    , m_budget(budget)
    , m_device(device.name)
{
    if (taps.costs && taps.allShapes)
        m_meter.emplace(listing, inputs);
}

Observer Recorder::observer(const Progress& progress)
{
    Observer observer{[this](SiteId site, const auto& tensors) { leave(site, tensors); }, progress};
    if (m_taps.times || !m_taps.keptInputs.empty())
        observer.onInput = [this](SiteId site, const auto& tensors) { enter(site, tensors); };
    return observer;
}

void Recorder::stopClock()
{
    if (!m_taps.times)
        return;
    if (!m_device.is_cpu())
        c10::impl::VirtualGuardImpl(m_device.type()).getStream(m_device).synchronize();
    m_seconds += std::chrono::duration<double>(Clock::now() - m_resumedAt).count();
}

bool Recorder::reserve(int64_t bytes)
{
    if (bytes > m_budget - m_pass.keptBytes)
        return false;
    m_pass.keptBytes += bytes;
    return true;
}

std::vector<Tensor> Recorder::keep(const std::vector<Tensor>& tensors, bool& isOverBudget)
{
    if (tensors.size() == 1
        && m_last.source._unsafe_get_target() == tensors[0].torch().unsafeGetTensorImpl()
        && m_last.version == tensors[0].torch()._version())
        return {m_last.copy};

    int64_t bytes = 0;
    for (const Tensor& tensor : tensors)
        bytes += tensor.byteCount();
    std::vector<Tensor> copies;
    if (!reserve(bytes)) {
        isOverBudget = true;
        return copies;
    }
    for (const Tensor& tensor : tensors) {
        copies.push_back(copyOf(tensor.torch()));
        m_last.source = tensor.torch().getIntrusivePtr();
        m_last.version = tensor.torch()._version();
        m_last.copy = copies.back();
    }
    return copies;
}

void Recorder::enter(SiteId site, const std::vector<Tensor>& tensors)
{
    stopClock();
    const at::DisableRecordFunctionGuard copiesAreOurs;
    Entry& entry = m_entries[site] = {.startedAt = m_seconds};
    if (m_taps.keptInputs.contains(site))
        entry.inputs = keep(tensors, entry.isOverBudget);
    m_resumedAt = Clock::now();
}

void Recorder::leave(SiteId site, const std::vector<Tensor>& tensors)
{
    stopClock();
    CallRecord& record = m_pass.records.emplace_back();
    record.site = site;
    record.cost = m_meter ? m_meter->finish(site, tensors) : Cost();
    const at::DisableRecordFunctionGuard copiesAreOurs;
    if (const auto entry = m_entries.find(site); entry != m_entries.end()) {
        record.inputs = std::move(entry->second.inputs);
        record.isOverBudget = entry->second.isOverBudget;
        record.seconds = m_seconds - entry->second.startedAt;
    }
    for (const Tensor& tensor : tensors) {
        record.shapes.push_back(tensor.shape());
        if (m_taps.measured.contains(site) && tensors.front().isDifferentiable())
            record.statistics.push_back(statisticsOf(Tensor(tensor.torch().detach())));
    }
    if (m_taps.kept.contains(site))
        record.tensors = keep(tensors, record.isOverBudget);
    if (m_taps.objective)
        watchGradients(tensors);
    m_resumedAt = Clock::now();
}

/// A hook gets the gradient of the values as they are now, whatever overwrites them later.
void Recorder::watchGradients(const std::vector<Tensor>& tensors)
{
    CallRecord& record = m_pass.records.back();
    const bool isKept = m_taps.keptGradients.contains(record.site);
    if (isKept)
        record.gradients.resize(tensors.size());
    for (size_t member = 0; member < tensors.size(); ++member) {
        if (!tensors[member].torch().requires_grad()
            || (!isKept && !m_taps.measured.contains(record.site)))
            continue;
        const bool fits = isKept && reserve(tensors[member].byteCount());
        record.isOverBudget = record.isOverBudget || (isKept && !fits);
        const unsigned position = tensors[member].torch().register_hook(
            [this, index = m_pass.records.size() - 1, member, fits](const at::Tensor& gradient) {
                if (!gradient.defined())
                    return;
                CallRecord& target = m_pass.records[index];
                target.gradientNorm = std::hypot(target.gradientNorm.value_or(0),
                                                 gradient.to(at::kFloat).norm().item<double>());
                if (fits)
                    target.gradients[member] = copyOf(gradient);
            });
        if (tensors[member].torch().is_leaf())
            m_leafHooks.emplace_back(tensors[member], position);
    }
}

void Recorder::setOutputs(NamedTensors outputs)
{
    m_pass.outputs = std::move(outputs);
    if (!m_meter)
        return;
    m_pass.cost = m_meter->finish(0, {});
    m_meter.reset();
    for (const NamedTensor& output : m_pass.outputs)
        m_pass.cost.outputBytes += output.value.byteCount();
}

Recorder::~Recorder()
{
    for (const auto& [leaf, position] : m_leafHooks)
        leaf.torch().remove_hook(position);
}

} // namespace moduscope
