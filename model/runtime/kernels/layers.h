#pragma once

#include "model/runtime/kernels/epilogue.h"
#include "model/runtime/passes/passes.h"

/// The kernels of an optimised graph. Each `prepare` runs once, and gives an object that holds the
/// weights in the form that suits the target. A LayerCall takes that object second.
namespace moduscope::ir {

struct Layer : torch::CustomClassHolder {
    explicit Layer(const at::Tensor& weight)
        : weightsPerOutput(weight.numel() / std::max<int64_t>(1, weight.size(0)))
    {
    }

    /// `operands` has the input, this object, and perhaps a tensor to add before the epilogue.
    virtual c10::IValue run(Stack& operands, const Epilogue& epilogue) = 0;

    int64_t weightsPerOutput;
};

/// The kernel of a node that runs a layer.
struct LayerCall {
    Epilogue epilogue;

    void operator()(Stack& stack) const;
};

/// Takes weight, bias, stride, padding, dilation and groups. To fold in a BatchNorm, then also its
/// weight, bias, mean, variance and epsilon.
Kernel prepareConvolution(const Target& target);
/// Takes an input and two such convolutions, of which the second reads the first.
Kernel runTwoConvolutions(LayerCall first, LayerCall second);
/// The weight and the bias that such arguments amount to, in at least float32.
std::pair<at::Tensor, at::Tensor> foldedWeights(const Stack& arguments);

/// Takes weight and bias. With `hasInputsFirst` the weight is stored as [inputs, outputs].
Kernel prepareLinear(const Target& target, bool hasInputsFirst);

// Layers with int8 weights, on the CPU. They take the integers and then the arguments above, with
// the scale of each output in the weight's place.
//
// An operand may be *bytes*: a tuple of a uint8 tensor, the step between its values, and the value
// that stands for 0. Two more operands after the third, a step and a zero, ask for such a result.

/// Whether this LibTorch has the kernels.
bool hasInt8Kernels();
/// Takes a tensor, a step and a zero.
void toBytes(Stack& stack);
/// Its input must be bytes.
void prepareInt8Convolution(Stack& stack);
/// Its input is bytes if `takesBytes`, and otherwise float32.
Kernel prepareInt8Linear(bool hasInputsFirst, bool takesBytes);

/// `scaled_dot_product_attention` for one core and short sequences, where whole rows of scores stay
/// in its cache. It skips the keys beyond the last that a mask lets through, prepares nothing, and
/// leaves other cases to `plain`.
Kernel runAttention(Kernel plain);

/// Whether it is a large 16-bit tensor on a processor that has no products of its type, where they
/// take many times as long as in float32.
bool isSlowOnCpu(const at::Tensor& operand);
/// Runs a product of such tensors in float32, in which it adds up anyway, and rounds the result.
Kernel inFloat32WhereSlow(Kernel plain);

/// Nothing if this LibTorch lacks the operator.
std::optional<c10::OperatorHandle> findOperator(const char* name, const char* overload = "");
/// For an operator that gives one tensor.
at::Tensor callBoxed(const c10::OperatorHandle& handle, Stack arguments);

template <typename Object> Object& objectIn(const c10::IValue& capsule)
{
    return static_cast<Object&>(*capsule.toCapsule());
}

} // namespace moduscope::ir
