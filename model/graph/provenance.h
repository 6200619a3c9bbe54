#pragma once

// Private to the engine: this header includes Torch.

#include "model/base/text.h"

#include <ATen/core/ivalue.h>

namespace moduscope {

/// A number, flag or text, or a sequence of them, as Python would print it. Nothing for None and
/// for anything else.
std::optional<std::string> settingText(const c10::IValue& value);

/// Whether a source file is PyTorch's own, and so of no help in finding a place in the model.
bool isTorchSource(std::string_view file);

} // namespace moduscope
