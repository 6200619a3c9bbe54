#pragma once

#include "model/core/network.h"

#include <optional>

namespace moduscope {

/// What goes between the brackets in `print(model)`: "3, 64, kernel_size=(7, 7), stride=(2, 2)".
/// It is the module's own text where the file has that, and is otherwise put together from its
/// attributes, its operators' arguments and its tensors' shapes. Empty where the file tells
/// nothing.
std::string hyperparametersOf(const Network& network, const Module& module);

/// "net.py:12  x = self.fc(x)": where a node is called. For a module of the model's own that only
/// an imported file tells, so otherwise it is the first line of its `forward` that computes. Empty
/// where the file has neither.
std::string sourceOf(const Network& network, const std::string& path);

} // namespace moduscope
