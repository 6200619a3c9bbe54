#include "model/document/analysis.h"

namespace moduscope {

AnalysisBase::State AnalysisBase::state() const
{
    if (isRunning())
        return State::Running;
    if (m_problem)
        return State::Failed;
    if (!hasResult())
        return State::Empty;
    return whyStale().isEmpty() ? State::Ready : State::OutOfDate;
}

void AnalysisBase::announceResult()
{
    ++m_serial;
    emit resultChanged();
    emit changed();
}

} // namespace moduscope
