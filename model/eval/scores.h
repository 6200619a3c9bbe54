#pragma once

#include "model/data/dataset.h"
#include "model/eval/evaluation.h"
#include "model/inspect/score_reading.h"

namespace moduscope {

/// A batch's scores beside its labels, whatever the task.
struct Scored {
    const Task* task = &classification();
    /// [samples, positions, classes], where the model ran. A class for the whole sample is one
    /// position.
    Tensor scores;
    /// [samples, positions], int64, on the CPU.
    Tensor labels;
    /// See ScoreReading::forEachClass().
    ScoreKind kind = ScoreKind::Logits;
    /// The place in its sample of the first position: 1 where a token is scored from those before.
    int32_t firstPosition = 0;
    /// In place of `scores`, where those have been judged already: a tensor for each VerdictPart,
    /// and how many classes there were.
    NamedTensors verdicts;
    int64_t judgedClasses = 0;

    int64_t classes() const { return scores.defined() ? scores.shape().back() : judgedClasses; }
};

/// Finds a model's scores and the task, and lines the scores up with the labels. The first batch
/// decides how, for all.
class ScoreFinder {
public:
    ScoreFinder(const Network& network, const Dataset& data);

    /// `labels` has a row for each sample. Throws Error, with the shapes, if no output suits them.
    Scored find(const NamedTensors& outputs, const Tensor& labels);

    const Strings& notes() const { return m_notes; }

private:
    /// Null if there is none.
    const Task* taskFitting(const Tensor& output, const Tensor& labels) const;

    Network m_network;
    /// Those that the data may be for.
    std::vector<const Task*> m_tasks;
    /// How many the data has.
    int64_t m_classes = 0;
    Task::Layout m_layout;
    std::optional<ScoreReading> m_reading;
    Strings m_notes;
};

} // namespace moduscope
