#pragma once

#include "model/document/analysis.h"
#include "model/document/evaluator.h"
#include "model/eval/sweep.h"

#include <memory>
#include <optional>

namespace moduscope {

struct SweepRequest {
    /// Without a network for a sweep that was out of date when a project brought it.
    Evaluator::Subject subject;
    Step step;
    EvaluationOptions options;
    std::function<void(std::shared_ptr<const Sweep>)> report;
};

/// Runs one sensitivity sweep at a time, with the evaluator's cache and settings. Its result grows
/// from when the baseline has run. It edits nothing.
class Sweeper : public Analysis<SweepRequest, Sweep> {
    Q_OBJECT
public:
    Sweeper(Document& document, DataSource& data, Evaluator& evaluator, Jobs& jobs);

    /// On the model as it is once the edits asked for so far are made and the data is read.
    void start(const Step& step);
    /// Takes a project's sweep, which may be null.
    void restore(const ResultPtr& sweep, bool isCurrent);
    QString whyStale() const override;

private:
    DataSource& m_data;
    Evaluator& m_evaluator;
};

} // namespace moduscope
