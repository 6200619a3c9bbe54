#pragma once

// Private to the engine: the thread state of a run, and what it tells its observer.

#include "model/base/torch_silence.h"
#include "model/core/network.h"
#include "model/graph/arguments.h"
#include "model/graph/program.h"

#include <ATen/core/function_schema.h>
#include <ATen/core/ivalue.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/GradMode.h>
#include <shared_mutex>

namespace moduscope {

/// Nothing for those that keep values in float32.
std::optional<at::ScalarType> reducedTypeOf(Precision precision);

/// Sets autocast for this thread and puts it back.
class AutocastScope {
public:
    AutocastScope(at::DeviceType device, std::optional<at::ScalarType> dtype, bool enabled);
    ~AutocastScope();
    AutocastScope(const AutocastScope&) = delete;
    AutocastScope& operator=(const AutocastScope&) = delete;

private:
    at::DeviceType m_device;
    at::ScalarType m_previousDtype;
    bool m_wasEnabled;
};

/// PyTorch's switch for TF32 holds for all threads, so a pass that turns it on runs alone.
class Tf32Scope {
public:
    explicit Tf32Scope(bool enabled);
    ~Tf32Scope();
    Tf32Scope(const Tf32Scope&) = delete;
    Tf32Scope& operator=(const Tf32Scope&) = delete;

private:
    static void allow(bool isAllowed);

    std::unique_lock<std::shared_mutex> m_alone;
    std::shared_lock<std::shared_mutex> m_shared;
};

/// The thread state of a forward pass: the grad mode, the device, the precision.
class RunScope {
public:
    explicit RunScope(const RunOptions& options);

private:
    TorchSilence m_silence;
    c10::AutoGradMode m_gradMode;
    c10::OptionalDeviceGuard m_device;
    std::optional<Tf32Scope> m_tf32;
    std::optional<AutocastScope> m_autocast;
};

void reportOutput(const Observer& observer, SiteId site, c10::ArrayRef<c10::IValue> values);

void reportInput(const Observer& observer, SiteId site, c10::ArrayRef<c10::IValue> values);

/// Throws the ForwardError for an operator that failed.
[[noreturn]] void failAt(SiteId site, const std::string& path, std::string_view op,
                         c10::ArrayRef<c10::IValue> arguments, const std::exception& cause);

} // namespace moduscope
