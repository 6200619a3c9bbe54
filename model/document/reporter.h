#pragma once

#include "model/document/jobs.h"

namespace moduscope {

/// The one channel through which the user hears how a request ended.
class Reporter : public QObject {
    Q_OBJECT
public:
    /// Reports an outcome that has no value. `what` is like "Evaluation".
    template <typename Value>
    void reportUnfinished(const QString& what, const Outcome<Value>& outcome)
    {
        if (outcome.problem)
            emit failed(*outcome.problem);
        else
            emit done(tr("%1 was cancelled.").arg(what), {});
    }

signals:
    void done(const QString& summary, const QStringList& warnings);
    void failed(const moduscope::Problem& problem);
};

} // namespace moduscope
