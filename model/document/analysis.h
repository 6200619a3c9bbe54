#pragma once

#include "model/document/jobs.h"

#include <QObject>

#include <memory>

namespace moduscope {

/// The part of an Analysis that does not depend on its types, which Qt's signals need.
class AnalysisBase : public QObject {
    Q_OBJECT
public:
    enum class State { Empty, Running, Ready, OutOfDate, Failed };

    State state() const;
    bool isRunning() const { return m_job.isRunning(); }
    /// Why the last run failed.
    const std::optional<Problem>& problem() const { return m_problem; }
    bool wasCancelled() const { return m_wasCancelled; }
    /// Why the result no longer holds, such as "the data has changed". Empty if it does. An
    /// analysis that runs again by itself is never out of date.
    virtual QString whyStale() const { return {}; }
    /// Differs for each result, so that results can be told apart without keeping them.
    int serial() const { return m_serial; }

signals:
    /// A run has ended or sent a part of its result, or the result was dropped.
    void resultChanged();
    /// That, or anything else that state() depends on.
    void changed();

protected:
    virtual bool hasResult() const = 0;
    void announceResult();

    NewestJob m_job;
    std::optional<Problem> m_problem;
    bool m_wasCancelled = false;

private:
    int m_serial = 0;
};

/// A result that a worker derives from a request. The newest request wins, and the old result stays
/// until the new one is there, so that nothing flickers.
template <typename Request, typename Result> class Analysis : public AnalysisBase {
public:
    using ResultPtr = std::shared_ptr<const Result>;
    /// A plain function, so that the request must carry all that it reads. It may give null.
    using Compute = ResultPtr (*)(const Request&, const Progress&);
    /// What becomes of the last result when a run fails or is cancelled.
    enum class OnFailure { Drop, Keep };

    Analysis(Jobs& jobs, Compute compute, Jobs::Lane lane = Jobs::Lane::Quick,
             OnFailure onFailure = OnFailure::Drop)
        : m_jobs(jobs)
        , m_compute(compute)
        , m_lane(lane)
        , m_onFailure(onFailure)
    {
    }

    /// Null while there is none.
    const ResultPtr& result() const { return m_result; }
    /// The newest request, and the one that result() answers.
    const Request& asked() const { return m_asked; }
    const Request& basis() const { return m_basis; }

    /// With a title, the status bar shows the run and can cancel it.
    void run(Request request, const QString& title = {})
    {
        m_asked = std::move(request);
        m_title = title;
        m_problem.reset();
        m_wasCancelled = false;
        m_job.start(
            m_jobs, m_lane, title,
            [compute = m_compute, request = m_asked](const Progress& progress) {
                return compute(request, progress);
            },
            [this](const Outcome<ResultPtr>& outcome) { finish(outcome); });
        emit changed();
    }

    /// Stops a run that is under way, and queues it again behind what waits on its lane.
    void makeWay()
    {
        if (isRunning())
            run(m_asked, m_title);
    }

    /// Drops a run that is under way, and keeps the result.
    void stop() { m_job.drop(); }

    /// Drops the run, and takes a result that was made earlier.
    void adopt(Request request, ResultPtr result)
    {
        m_job.drop();
        m_problem.reset();
        m_wasCancelled = false;
        m_asked = std::move(request);
        setResult(std::move(result));
    }

    void clear() { adopt({}, nullptr); }

protected:
    /// Called when a run has ended, before the signals.
    virtual void ended(const Outcome<ResultPtr>& /*outcome*/) { }

    /// Replaces the result of asked(), also while the run goes on.
    void setResult(ResultPtr result)
    {
        m_basis = m_asked;
        m_result = std::move(result);
        announceResult();
    }

    /// A function for the next request to carry. Called on the worker, it has `receive` called on
    /// this thread, unless that run has been dropped by then.
    template <typename Value>
    std::function<void(Value)> relay(const std::function<void(Value)>& receive)
    {
        m_relayed = std::make_shared<bool>();
        // By way of `jobs`, which outlives its workers, as this object need not.
        return [this, jobs = &m_jobs, ticket = std::weak_ptr(m_relayed), receive](Value value) {
            QMetaObject::invokeMethod(jobs, [this, ticket, receive, value = std::move(value)] {
                if (!ticket.expired() && isRunning())
                    receive(value);
            });
        };
    }

private:
    bool hasResult() const override { return m_result != nullptr; }

    void finish(const Outcome<ResultPtr>& outcome)
    {
        m_problem = outcome.problem;
        m_wasCancelled = !outcome.value && !outcome.problem;
        const bool isReplaced = outcome.value || m_onFailure == OnFailure::Drop;
        if (isReplaced) {
            m_basis = m_asked;
            m_result = outcome.value.value_or(nullptr);
        }
        ended(outcome);
        if (isReplaced)
            announceResult();
        else
            emit changed();
    }

    Jobs& m_jobs;
    Compute m_compute;
    Jobs::Lane m_lane;
    OnFailure m_onFailure;
    QString m_title;
    Request m_asked{};
    Request m_basis{};
    ResultPtr m_result;
    /// Exists for as long as the newest relay is wanted.
    std::shared_ptr<bool> m_relayed;
};

} // namespace moduscope
