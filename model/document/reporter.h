#pragma once

#include "model/document/jobs.h"

#include <QTime>

namespace moduscope {

/// A failure or a warning, as it was reported.
struct Notice {
    QTime time;
    bool isFailure = false;
    QString text;
    QString details;
};

/// The one channel through which the user hears how a request ended. It collects what went wrong.
class Reporter : public QObject {
    Q_OBJECT
public:
    Reporter();

    /// The latest ones, oldest first.
    const QList<Notice>& notices() const { return m_notices; }
    void clearNotices();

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
    void noticesChanged();

private:
    void add(const Notice& notice);

    QList<Notice> m_notices;
};

/// Runs `work`, which returns the path that it has written, on the long lane, and reports how it
/// ends.
void saveInBackground(Jobs& jobs, Reporter& reporter,
                      const std::function<QString(const Progress&)>& work);

} // namespace moduscope
