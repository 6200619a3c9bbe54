#pragma once

#include "model/core/network.h"

#include <optional>

namespace moduscope {

/// What the graph says about one of a model's outputs as class scores.
struct ScoreOutput {
    /// Into Listing::outputs.
    size_t index = 0;
    /// Nothing for values that cannot be negative, and yet come from no sigmoid or softmax.
    std::optional<ScoreKind> kind;
    /// The outline node of the last linear layer or convolution on the way to it.
    std::optional<size_t> layer;
    /// Only rearranging, pooling or a softmax lies between that layer and the output.
    bool isDirect = false;
    /// It holds logarithms of probabilities. Several are logits too, but a single one is not.
    bool isLogarithm = false;
    /// The higher, the likelier it holds the scores.
    int rank = 0;
};

/// The outputs that may hold the class scores, the likeliest first. If the model's settings name
/// one, just that. Empty without a program.
std::vector<ScoreOutput> rankOutputs(const Network& network);

/// Throws Error, as a question, if the first of `ranked` is no likelier than one that comes from
/// another head.
void requireClearOutput(const Network& network, const std::vector<ScoreOutput>& ranked);

/// The outline node of the layer that gives the class scores: of the linear layers and
/// convolutions in the subtree `within`, the last on the way to the output that holds them, or else
/// the last to run. Without a program it is the last with a usual name such as `fc`, or else the
/// last one, if the file's order is known.
std::optional<size_t> findClassifier(const Network& network, size_t within = 0);

/// Whether it is one of transformers' models that score the next token at each position.
bool isCausalLanguageModel(const Network& network);

/// How many classes the model has, going by its last layer. 0 if it has none.
int64_t likelyClassCount(const Network& network);

} // namespace moduscope
