#pragma once

#include "model/compression/running_cost.h"
#include "model/document/analysis.h"
#include "model/document/data_source.h"

namespace moduscope {

/// While it is on, keeps each module's share of the time that the current sample takes.
class TimeShares : public Analysis<DataSource::Pass, RunningCost> {
    Q_OBJECT
public:
    TimeShares(Document& document, DataSource& data, Jobs& jobs);

    bool isOn() const { return m_isOn; }
    void setOn(bool isOn);

private:
    void follow();

    DataSource& m_data;
    bool m_isOn = false;
};

} // namespace moduscope
