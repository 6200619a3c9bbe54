#pragma once

#include "model/compression/shrink.h"
#include "model/document/analysis.h"
#include "model/document/evaluator.h"

namespace moduscope {

struct ShrinkRequest {
    Evaluator::Subject subject;
    ShrinkOptions options;
    EvaluationOptions evaluation;
};

/// Searches for a recipe within a budget. It edits nothing until that is applied.
class Shrinker : public Analysis<ShrinkRequest, Shrinking> {
    Q_OBJECT
public:
    Shrinker(Document& document, DataSource& data, Evaluator& evaluator, Jobs& jobs);

    bool canStart() const { return m_evaluator.canStart(); }
    void start(double budget, ShrinkOptions::Goal goal);
    bool canApply() const;
    /// Adds the steps to the history, and evaluates the result.
    void apply();
    QString whyStale() const override;

private:
    Document& m_document;
    DataSource& m_data;
    Evaluator& m_evaluator;
};

} // namespace moduscope
