#pragma once

#include "model/tuning/fine_tuning.h"

#include <QObject>
#include <utility>

namespace moduscope {

/// What probes, the costs of cuts and trials share: the split, the batch size and the optimiser.
class TuningSettings : public QObject {
    Q_OBJECT
public:
    struct Values {
        SplitOptions split;
        int64_t batchSize = TuningOptions().batchSize;
        OptimiserKind optimiser = TuningOptions().optimiser;

        bool operator==(const Values&) const = default;
    };

    const Values& values() const { return m_values; }
    /// With the rest at its defaults.
    TuningOptions options() const
    {
        return {.optimiser = m_values.optimiser,
                .batchSize = m_values.batchSize,
                .split = m_values.split};
    }

    void set(const Values& values)
    {
        if (std::exchange(m_values, values) != values)
            emit changed();
    }

signals:
    void changed();

private:
    Values m_values;
};

} // namespace moduscope
