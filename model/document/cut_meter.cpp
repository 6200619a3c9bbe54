#include "model/document/cut_meter.h"

#include <QScopedValueRollback>

namespace moduscope {

CutMeter::CutMeter(Document& document, DataSource& data, Prober& prober, Jobs& jobs)
    : m_document(document)
    , m_data(data)
    , m_prober(prober)
    , m_jobs(jobs)
{
    connect(&prober, &Prober::resultChanged, this, [this] {
        m_study = m_prober.result();
        m_network = m_study ? m_document.network() : nullptr;
        m_options.run = m_data.runOptions();
        measureAgain();
    });
    connect(&prober, &Prober::stateChanged, this, &CutMeter::follow);
    connect(&jobs, &Jobs::longJobQueued, this, [this] {
        if (isRunning() && !m_isPosting)
            measureNext(); // stops the measurement under way, and queues it again
    });
}

void CutMeter::follow()
{
    // The costs of a stale study stay those of the model that it describes.
    if (!m_study || !m_prober.whyStale().isEmpty())
        return;
    // Only the classifier can differ, and its values cost nothing.
    if (m_network->countParameters().total == m_document.network()->countParameters().total
        && m_options.run == m_data.runOptions())
        return;
    m_network = m_document.network();
    m_options.run = m_data.runOptions();
    measureAgain();
}

void CutMeter::setTraining(int64_t batchSize, OptimiserKind optimiser)
{
    if (batchSize == m_options.batchSize && optimiser == m_options.optimiser)
        return;
    m_options.batchSize = batchSize;
    m_options.optimiser = optimiser;
    measureAgain();
}

void CutMeter::measureAgain()
{
    m_job.drop();
    m_rows.clear();
    m_next = 0;
    if (m_study) {
        m_rows.push_back({Cut{"", true}});
        for (const Probe& probe : m_study->study.probes)
            m_rows.push_back({probe.cut});
        measureNext();
    }
    emit changed();
}

void CutMeter::measureNext()
{
    const auto work = [network = m_network, data = m_study->dataset, cut = m_rows[m_next].cut,
                       options = m_options](const Progress& progress) {
        return measureCut(*network, *data, cut, options, progress);
    };
    const auto finished = [this](const Outcome<CutCost>& outcome) {
        // A cut that fails, as for want of memory, says nothing of the deeper ones.
        if (outcome.value || outcome.problem) {
            m_rows[m_next].cost = outcome;
            if (++m_next < m_rows.size())
                measureNext();
        }
        emit changed();
    };
    const QScopedValueRollback posting(m_isPosting, true);
    m_job.start(m_jobs, Jobs::Lane::Long,
                tr("Timing cut %1 of %2").arg(m_next + 1).arg(m_rows.size()), work, finished);
}

} // namespace moduscope
