#include "model/document/memory_meter.h"

namespace moduscope {
namespace {

MemoryMeter::ResultPtr estimateOf(const std::pair<Snapshot, TrainingSetup>& asked,
                                  const Progress& progress)
{
    return std::make_shared<MemoryEstimate>(estimateTraining(*asked.first, asked.second, progress));
}

} // namespace

MemoryMeter::MemoryMeter(Document& document, Jobs& jobs)
    : Analysis(jobs, estimateOf, Jobs::Lane::Long)
    , m_document(document)
{
    connect(&document, &Document::opened, this, [this] {
        clear();
        follow();
    });
    connect(&document, &Document::edited, this, &MemoryMeter::follow);
}

void MemoryMeter::setSetup(const TrainingSetup& setup)
{
    m_setup = setup;
    follow();
}

void MemoryMeter::setOn(bool isOn)
{
    m_isOn = isOn;
    follow();
}

void MemoryMeter::follow()
{
    if (const std::pair wanted(m_document.network(), m_setup);
        m_isOn && wanted.first && (wanted != asked() || wasCancelled()))
        run(wanted, tr("Estimating the memory"));
}

} // namespace moduscope
