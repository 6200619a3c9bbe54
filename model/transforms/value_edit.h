#pragma once

// Private to the engine: what the transforms that change only values have in common.

#include "model/transforms/transform.h"

#include <ATen/core/Tensor.h>

namespace moduscope {

/// The selected floating-point tensors whose own name matches the option `tensor`. Those that a
/// `param:` term picked need no match unless the option was given. Throws Error if there are none.
std::vector<TensorId> tensorsNamedByOption(Edit& edit);

/// The selected floating-point parameters with two or more axes, which leaves out biases and the
/// scales of normalisation layers, and any that a `param:` term picked. Throws Error if there are
/// none. `isLeftOut` takes an index into the outline's tensor names.
std::vector<TensorId> weightMatrices(Edit& edit,
                                     const std::function<bool(size_t name)>& isLeftOut = {});

/// The module that has the tensor under its first name.
const Module& ownerOf(const Network& network, TensorId tensor);

/// Gives each tensor the values that `function` returns for it. `function` gets at least float32,
/// and must not write to it. The result takes the tensor's own dtype and memory layout. For the
/// direction of a weight-normed layer it gets, and gives, the weight that the layer computes with.
void replaceValues(Edit& edit, const std::vector<TensorId>& tensors,
                   const std::function<at::Tensor(const at::Tensor&, TensorId)>& function);

/// The lengths of a weight-normed layer's weight, along the axes that `shape`, which is that of its
/// present lengths, has reduced.
at::Tensor lengthsOf(const at::Tensor& weight, const Shape& shape);

/// For each channel along `axis`, the step with which its values reach from -largest to largest.
/// It has the weight's rank, and is 1 for a channel of zeros. A vector has one for all.
at::Tensor stepsPerChannel(const at::Tensor& weight, int64_t axis, int64_t largest);

/// A copy of `loaded` with the type and memory layout of `old`, so the model owes nothing to the
/// file afterwards.
Tensor inPlaceOf(const Tensor& old, const Tensor& loaded);

/// What a new Linear or convolution starts with, in the dtype of `like`.
Tensor freshValues(const Shape& shape, int64_t fanIn, const Tensor& like,
                   const at::Generator& generator);

/// The option as a whole number from `min` to `max`, or else Error.
int64_t integerOption(const Edit& edit, const std::string& name, int64_t min, int64_t max);

} // namespace moduscope
