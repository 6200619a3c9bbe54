#include "model/document/class_curves.h"

#include <algorithm>

namespace moduscope {

namespace {

ClassCurves::ResultPtr curvesOf(const CurvesRequest& request, const Progress& /*progress*/)
{
    std::optional<Curves> curves = classCurves(request.run->evaluation, request.classId.value());
    return curves ? std::make_shared<Curves>(std::move(*curves)) : nullptr;
}

} // namespace

ClassCurves::ClassCurves(Evaluator& evaluator, Jobs& jobs)
    : Analysis(jobs, curvesOf)
    , m_evaluator(evaluator)
{
    connect(&evaluator, &Evaluator::resultChanged, this, [this] { choose(asked().classId); });
}

void ClassCurves::choose(std::optional<int64_t> classId)
{
    const RunPtr& reviewed = m_evaluator.result();
    if (reviewed && (reviewed->evaluation.scores || reviewed->evaluation.findings)
        && std::ranges::count(reviewed->evaluation.matrix.labels, classId) > 0)
        run({reviewed, classId});
    else
        adopt({nullptr, classId}, nullptr);
}

} // namespace moduscope
