#include "model/document/time_shares.h"

namespace moduscope {
namespace {

TimeShares::ResultPtr sharesOf(const DataSource::Pass& pass, const Progress& progress)
{
    const std::optional<DataSource::Sample> sample = pass.readSample(*pass.network);
    if (!sample)
        fail("there is nothing to time the model on. Choose data or an input");
    return std::make_shared<RunningCost>(
        measureCosts({pass.network}, sample->inputs, pass.run, progress).front());
}

} // namespace

TimeShares::TimeShares(Document& document, DataSource& data, Jobs& jobs)
    : Analysis(jobs, sharesOf, Jobs::Lane::Long)
    , m_data(data)
{
    connect(&document, &Document::opened, this, [this] {
        clear();
        follow();
    });
    connect(&document, &Document::edited, this, [this, &document] {
        if (!asked().network || !asked().network->computesSameAs(*document.network()))
            follow();
    });
    connect(&data, &DataSource::datasetChanged, this, &TimeShares::follow);
    connect(&data, &DataSource::runOptionsChanged, this, &TimeShares::follow);
}

void TimeShares::setOn(bool isOn)
{
    m_isOn = isOn;
    follow();
}

void TimeShares::follow()
{
    if (const DataSource::Pass pass = m_isOn ? m_data.pass() : DataSource::Pass();
        pass.network && pass.network->isRunnable())
        run(pass, tr("Timing the modules"));
    else
        clear();
}

} // namespace moduscope
