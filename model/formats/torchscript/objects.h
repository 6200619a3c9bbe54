#pragma once

#include "model/core/network.h"
#include "model/formats/torchscript/archive.h"

namespace moduscope::torchscript {

using TensorMap = std::function<at::Tensor(const at::Tensor&)>;

/// A copy of a value, be it a module, a container or a tensor, with every tensor passed through
/// `function`. Classes stay the same; objects of C++ classes are shared.
c10::IValue copyWithTensors(const c10::IValue& value, const TensorMap& function);

/// The archive's module with the network's tensors in it. `convert` is called once for each
/// distinct tensor, with its entry if it is in the network's table, so that ties survive.
jit::Module
bindTensors(const Archive& archive, const Network& network,
            const std::function<at::Tensor(const at::Tensor&, const TensorEntry*)>& convert);

/// Sets `training` to false throughout a module, except for those at the given paths.
void switchToEval(const jit::Module& module, const std::set<std::string>& except);

} // namespace moduscope::torchscript
