#pragma once

// Private to the engine: this header includes Torch.

#include <ATen/core/Tensor.h>

#include <functional>

namespace moduscope {

/// A function of the tensor `w`.
using Formula = std::function<at::Tensor(const at::Tensor& w)>;

/// Reads the language of docs/reference/steps-and-recipes.md: Python's arithmetic and a fixed list
/// of tensor functions. No text can name anything else. Throws Error with the place of the fault.
Formula parseFormula(std::string_view text);

} // namespace moduscope
