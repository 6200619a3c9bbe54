#include "model/runtime/run_support.h"

#include "model/core/torch_types.h"

#include <ATen/Context.h>
#include <ATen/autocast_mode.h>

#include <mutex>

namespace moduscope {

std::optional<at::ScalarType> reducedTypeOf(Precision precision)
{
    if (precision == Precision::Full || precision == Precision::Tf32)
        return std::nullopt;
    return precision == Precision::BFloat16 ? at::kBFloat16 : at::kHalf;
}

AutocastScope::AutocastScope(at::DeviceType device, std::optional<at::ScalarType> dtype,
                             bool enabled)
    : m_device(device)
    , m_previousDtype(at::autocast::get_autocast_dtype(device))
    , m_wasEnabled(at::autocast::is_autocast_enabled(device))
{
    at::autocast::set_autocast_dtype(device, dtype.value_or(m_previousDtype));
    at::autocast::set_autocast_enabled(device, enabled);
}

AutocastScope::~AutocastScope()
{
    at::autocast::set_autocast_dtype(m_device, m_previousDtype);
    at::autocast::set_autocast_enabled(m_device, m_wasEnabled);
    // It has 16-bit copies of the weights that require gradients, which training then changes.
    at::autocast::clear_cache();
}

Tf32Scope::Tf32Scope(bool enabled)
{
    // cuDNN starts with it switched on.
    static std::once_flag once;
    std::call_once(once, allow, false);
    static std::shared_mutex mutex;
    if (enabled) {
        m_alone = std::unique_lock(mutex);
        allow(true);
    } else {
        m_shared = std::shared_lock(mutex);
    }
}

Tf32Scope::~Tf32Scope()
{
    if (m_alone)
        allow(false);
}

void Tf32Scope::allow(bool isAllowed)
{
    at::globalContext().setAllowTF32CuDNN(isAllowed);
    at::globalContext().setAllowTF32CuBLAS(isAllowed);
}

RunScope::RunScope(const RunOptions& options)
    : m_gradMode(options.withGradients)
    , m_device(at::Device(options.device.name))
{
    if (!options.device.isCpu())
        m_tf32.emplace(options.precision == Precision::Tf32);
    if (const auto dtype = reducedTypeOf(options.precision))
        m_autocast.emplace(at::Device(options.device.name).type(), dtype, true);
}

void reportOutput(const Observer& observer, SiteId site, c10::ArrayRef<c10::IValue> values)
{
    if (const std::vector<Tensor> tensors = tensorsAmong(values);
        observer.onOutput && !tensors.empty())
        observer.onOutput(site, tensors);
}

void reportInput(const Observer& observer, SiteId site, c10::ArrayRef<c10::IValue> values)
{
    if (observer.onInput)
        observer.onInput(site, tensorsAmong(values));
}

void failAt(SiteId site, const std::string& path, std::string_view op,
            c10::ArrayRef<c10::IValue> arguments, const std::exception& cause)
{
    Strings shapes;
    for (const c10::IValue& argument : arguments) {
        for (const NamedTensor& member : tensorsIn(argument)) {
            if (!member.value.torch().is_nested())
                shapes.push_back(concat(member.value.dtype(), shapeText(member.value.shape())));
        }
    }
    const Error error = toError(cause);
    throw ForwardError(site,
                       concat("the forward pass failed in ", describePath(path), ", at ", op, '(',
                              abridged(shapes), "): ", error.what()),
                       error.details());
}

} // namespace moduscope
