#pragma once

#include "model/core/network.h"
#include "model/eval/evaluation.h"

namespace moduscope {

/// A batch's scores beside its labels, whatever the task.
struct Scored {
    Unit unit = Unit::Sample;
    /// [samples, positions, classes], where the model ran. There is one position for Unit::Sample.
    Tensor scores;
    /// [samples, positions], int64, on the CPU.
    Tensor labels;
};

/// Finds the scores that go with labels among a model's outputs. A single score becomes two.
class ScoreFinder {
public:
    explicit ScoreFinder(const Network& network);

    /// `labels` has a row for each sample. Throws Error, with the shapes, if no output suits them.
    Scored find(const NamedTensors& outputs, const Tensor& labels);

    /// What it had to assume.
    const Strings& warnings() const { return m_warnings; }

private:
    Scored forSamples(const NamedTensors& outputs, const Tensor& labels);
    Scored forPositions(const NamedTensors& outputs, const Tensor& labels);
    /// Turns a last axis of one score into that of two classes.
    Tensor withTwoClasses(const Tensor& scores) const;

    bool m_endsInSigmoid;
    Strings m_warnings;
};

} // namespace moduscope
