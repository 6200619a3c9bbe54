#include "model/document/cut_meter.h"

#include <QScopedValueRollback>

namespace moduscope {

namespace {

CutMeter::ResultPtr costOfCut(const CutRequest& request, const Progress& progress)
{
    return std::make_shared<CutCost>(
        measureCut(*request.network, *request.dataset, request.cut, request.options, progress));
}

} // namespace

CutMeter::CutMeter(Document& document, DataSource& data, Prober& prober, TuningSettings& settings,
                   Jobs& jobs)
    : Analysis(jobs, costOfCut, Jobs::Lane::Long)
    , m_document(document)
    , m_data(data)
    , m_prober(prober)
    , m_settings(settings)
{
    connect(&prober, &Prober::resultChanged, this, [this] {
        m_network = m_prober.result() ? m_document.network() : nullptr;
        m_options.run = m_data.runOptions();
        measureAgain();
    });
    connect(&prober, &Prober::changed, this, &CutMeter::follow);
    connect(&settings, &TuningSettings::changed, this, [this] {
        const TuningSettings::Values& values = m_settings.values();
        if (values.batchSize != m_options.batchSize || values.optimiser != m_options.optimiser)
            measureAgain();
    });
    connect(&jobs, &Jobs::longJobQueued, this, [this] {
        if (isRunning() && !m_isPosting)
            measureNext(); // stops the measurement under way, and queues it again
    });
}

void CutMeter::follow()
{
    // The costs of a stale study stay those of the model that it describes.
    if (!m_network || !m_prober.result() || !m_prober.whyStale().isEmpty())
        return;
    // Only the classifier can differ, and its values cost nothing.
    if (m_network->countParameters().total == m_document.network()->countParameters().total
        && m_options.run == m_data.runOptions())
        return;
    m_network = m_document.network();
    m_options.run = m_data.runOptions();
    measureAgain();
}

void CutMeter::measureAgain()
{
    m_options.batchSize = m_settings.values().batchSize;
    m_options.optimiser = m_settings.values().optimiser;
    m_rows.clear();
    m_next = 0;
    if (const ProbeResultPtr& probes = m_prober.result()) {
        m_rows.push_back({Cut{"", true}});
        for (const Probe& probe : probes->study.probes)
            m_rows.push_back({probe.cut});
    }
    if (canMeasure())
        measureNext();
    else
        clear();
}

void CutMeter::restore(const std::vector<std::optional<CutCost>>& costs)
{
    for (size_t row = 0; row < std::min(costs.size(), m_rows.size()); ++row)
        m_rows[row].cost.value = costs[row];
    clear();
}

void CutMeter::measureNext()
{
    const QScopedValueRollback posting(m_isPosting, true);
    run({m_network, m_prober.result()->dataset, m_options, m_rows[m_next].cut},
        tr("Timing cut %1 of %2").arg(m_next + 1).arg(m_rows.size()));
}

void CutMeter::ended(const Outcome<ResultPtr>& outcome)
{
    if (wasCancelled())
        return;
    // A cut that fails, as for want of memory, says nothing of the deeper ones.
    m_rows[m_next].cost = {result() ? std::optional(*result()) : std::nullopt, outcome.problem};
    if (++m_next < m_rows.size())
        measureNext();
}

} // namespace moduscope
