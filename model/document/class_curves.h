#pragma once

#include "model/document/analysis.h"
#include "model/document/evaluator.h"
#include "model/eval/metrics/curves.h"

namespace moduscope {

struct CurvesRequest {
    RunPtr run;
    std::optional<int64_t> classId;
};

/// The precision-recall and ROC curves of the chosen class, in the run under review. There are none
/// without scores, or without samples both of that class and of others.
class ClassCurves : public Analysis<CurvesRequest, Curves> {
    Q_OBJECT
public:
    ClassCurves(Evaluator& evaluator, Jobs& jobs);

    /// The choice lasts from run to run.
    void choose(std::optional<int64_t> classId);

private:
    Evaluator& m_evaluator;
};

} // namespace moduscope
