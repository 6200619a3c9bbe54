#pragma once

// Private to the engine: what the executables of all program kinds have in common.

#include "model/core/network.h"
#include "model/core/torch_silence.h"
#include "model/program/program.h"

#include <ATen/core/function_schema.h>
#include <ATen/core/ivalue.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/GradMode.h>

namespace moduscope {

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

/// The thread state of a forward pass: the grad mode, the device, the precision.
class RunScope {
public:
    explicit RunScope(const RunOptions& options);

private:
    TorchSilence m_silence;
    c10::AutoGradMode m_gradMode;
    c10::OptionalDeviceGuard m_device;
    std::optional<AutocastScope> m_autocast;
};

/// The constant that an argument has in eval mode, if it is one that train mode switches.
/// `isGiven` says whether the call passes something other than None for an argument.
std::optional<c10::IValue> evalModeValue(const c10::FunctionSchema& schema, size_t argument,
                                         const std::function<bool(size_t)>& isGiven);

/// Throws Error for arguments of a recurrent operator whose sizes disagree. torch.nn checks them
/// in Python, which a recorded graph leaves out, and the kernels then write out of bounds.
void checkRecurrentSizes(std::string_view op, c10::ArrayRef<c10::IValue> arguments);

/// Throws Error unless it could be the recorded shape of an input. Examples are made in that shape,
/// and batches are padded to it.
void checkInputShape(const Shape& shape);

/// The tensors in a value, depth first, each named by the dict keys that lead to it.
NamedTensors tensorsIn(const c10::IValue& value);

/// Those of several values, without names.
std::vector<Tensor> tensorsAmong(c10::ArrayRef<c10::IValue> values);

void reportOutput(const Observer& observer, SiteId site, c10::ArrayRef<c10::IValue> values);

void reportInput(const Observer& observer, SiteId site, c10::ArrayRef<c10::IValue> values);

/// Throws the ForwardError for an operator that failed.
[[noreturn]] void failAt(SiteId site, const std::string& path, std::string_view op,
                         c10::ArrayRef<c10::IValue> arguments, const std::exception& cause);

} // namespace moduscope
