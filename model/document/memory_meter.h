#pragma once

#include "model/document/analysis.h"
#include "model/document/document.h"
#include "model/tuning/memory_estimate.h"

namespace moduscope {

/// While it is on, keeps an estimate of the memory that a training step takes.
class MemoryMeter : public Analysis<std::pair<Snapshot, TrainingSetup>, MemoryEstimate> {
    Q_OBJECT
public:
    MemoryMeter(Document& document, Jobs& jobs);

    const TrainingSetup& setup() const { return m_setup; }
    void setSetup(const TrainingSetup& setup);
    void setOn(bool isOn);

private:
    void follow();

    Document& m_document;
    TrainingSetup m_setup;
    bool m_isOn = false;
};

} // namespace moduscope
