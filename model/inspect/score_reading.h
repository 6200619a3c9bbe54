#pragma once

#include "model/core/network.h"

namespace moduscope {

/// Which of a model's outputs holds its class scores, and what they mean. Evaluations, gradients,
/// trials and the preview all read scores through this.
class ScoreReading {
public:
    /// Says whether an output's shape suits the task.
    using Suits = std::function<bool(const Tensor&)>;

    /// For scores that come from no model.
    explicit ScoreReading(ScoreKind kind)
        : m_kind(kind)
    {
    }

    /// Decides by the graph and the model's settings. Of `outputs` it uses the names and shapes,
    /// never the values. The data's number of `classes`, if known, settles a tie between two heads.
    /// Nothing if no output suits. Throws Error, as a question, where several do.
    static std::optional<ScoreReading> of(const Network& network, const NamedTensors& outputs,
                                          const Suits& suits = {}, int64_t classes = 0);

    size_t output() const { return m_output; }
    ScoreKind kind() const { return m_kind.value_or(ScoreKind::Logits); }

    /// Turns scores along the last axis into float32 ones for each class, of which the highest is
    /// the prediction. A single score becomes two. A regression becomes the negative squared
    /// distance to each class, of `classes` if it is a single value. Throws Error, as a question,
    /// for a single score of unknown kind.
    Tensor forEachClass(const Tensor& scores, int64_t classes = 2) const;

private:
    size_t m_output = 0;
    std::optional<ScoreKind> m_kind;
    bool m_isLogarithm = false;
};

/// From the result of forEachClass(): the negative of the loss for each class as the label.
Tensor logLikelihoods(const Tensor& scores, ScoreKind kind);
/// Likewise each class's probability. A regression has none, so they are NaN.
Tensor probabilitiesOf(const Tensor& scores, ScoreKind kind);

/// An error that asks what kind the scores are.
Error scoreKindQuestion(const std::string& cause);

} // namespace moduscope
