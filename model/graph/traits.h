#pragma once

#include <cstdint>
#include <string_view>

namespace moduscope {

/// What the engine needs to know about operators, beyond what their schemas say. traits.cpp lists
/// the operators that have each trait, and flops.cpp has their costs.
enum class Trait {
    /// Only rearranges its input.
    Reshape,
    /// Can return its first argument itself, as `to` and idle dropout do.
    PassesThrough,
    /// Can return a view of an argument, although its schema does not say so.
    HiddenAlias,
    /// Gives the same values, perhaps in other memory or of another type.
    Copy,
    /// Its result depends on how its input lies in memory.
    ReadsLayout,
    /// Gives nothing, and throws if its condition does not hold.
    Assertion,
    /// Draws random numbers in both modes.
    Random,
    Dropout,
    Convolution,
    TransposedConvolution,
    /// Takes an input, a weight and perhaps a bias.
    Linear,
    /// Of two matrices or batches of them, with nothing added.
    MatrixProduct,
    Embedding,
    Attention,
    Recurrent,
    /// A recurrent operator that runs all layers of its module.
    RecurrentLayers,
    BatchNorm,
    LayerNorm,
    /// Any of the normalisation layers' operators.
    Normalisation,
    /// One of the functions that torch.nn has an activation module for.
    Activation,
    /// What a library may spell an activation of its own with.
    Elementwise,
    /// Treats each position along the last axis but one by itself, given one tensor.
    Tokenwise,
    /// What else the norms and heads of language models do along the last axis.
    Featurewise,
    /// Keeps the order of the values, and may only regroup the axes or take all of one.
    Regroups,
    Softmax,
    /// Gives values from 0 to 1 that stand for probabilities.
    Squashing,
    /// Gives their logarithms.
    LogSquashing,
    /// Its result is taken never to be negative.
    NonNegative,
    Clamp,
    /// Picks, moves, averages or limits values, and so leaves them what they are.
    Selects,
    /// Adds, scales or joins values.
    Combines,
    /// Each output is a weighted sum of inputs.
    MixesChannels,
    /// Writes a constant argument into its result.
    Fills,
    /// Its result may hold the -inf of a mask.
    MakesMask,
    /// Apart from a reshape: hands such a value on.
    KeepsMask,
    /// Refuses operands of different types, where others promote them.
    NeedsOneType,
    /// Likewise, but without a weight it may well be meant to run in float32.
    FollowsFirstType,

    /// On a GPU, takes a tensor without dimensions from the CPU as a number.
    TakesHostNumbers,
    /// Rounds its input to 8 bits, and keeps its dtype.
    Rounds,
    /// Is known only to queue work on a GPU, and never to wait for a result.
    OnlyQueues,
};

/// Without VNNI a processor adds pairs of products of bytes in 16 bits. Up to this weight they
/// cannot overflow, so that all processors and runtimes give the same result.
inline constexpr int64_t largestPairedWeight = 64;

/// How channels pass through an operator. transforms/channels has the rules.
enum class ChannelRule {
    Unknown,
    /// Its tensors line up as they broadcast.
    Pointwise,
    /// Only the first tensor's values count.
    Passes,
    Permutes,
    Reshapes,
    Expands,
    Convolves,
    Linear,
    Multiplies,
    /// Each vector among its arguments has a value for each channel on axis 1.
    PerChannel,
    GroupNorm,
    /// Mixes the last axes, as many as its second argument lists.
    LayerNorm,
    /// Keeps the first two axes, or the first if the batch has no axis.
    Spatial,
    Pads,
    /// Mixes the axes that its second argument names, and may drop them.
    AlongAxes,
    /// Likewise, where that is the third.
    AlongLaterAxes,
    Joins,
    Stacks,
    Slices,
    Splits,
    /// Picks rows of its first tensor.
    LooksUp,
    Attends,
};

/// "relu" for "aten::relu_": without ATen's namespace and the underscore of an in-place form.
std::string_view plainName(std::string_view op);

/// Takes a name in either form.
bool hasTrait(std::string_view op, Trait trait);
ChannelRule channelRuleOf(std::string_view op);

} // namespace moduscope
