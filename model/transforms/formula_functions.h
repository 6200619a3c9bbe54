#pragma once

// Private to the engine: this header includes Torch.

#include <ATen/core/Tensor.h>

namespace moduscope {

using FormulaFunction = at::Tensor (*)(const std::vector<at::Tensor>& arguments);

/// The function or operator of this name. Throws Error, listing the functions, for an unknown one,
/// and for another number of arguments.
const FormulaFunction& formulaFunction(const std::string& name, size_t argumentCount);

} // namespace moduscope
