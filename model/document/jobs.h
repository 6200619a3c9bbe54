#pragma once

#include "model/base/progress.h"

#include <QObject>
#include <QThread>

#include <array>
#include <list>
#include <optional>

namespace moduscope {

struct Problem {
    QString message;
    QString details;
    /// If there are any, it is a question.
    std::vector<Answer> answers;

    static Problem from(const std::exception& exception);
};

/// How a job ended: done, failed, or with neither of the two, cancelled.
template <typename Value> struct Outcome {
    std::optional<Value> value;
    std::optional<Problem> problem;
};

/// The two long-lived threads on which the engine runs. The GUI thread posts and never waits.
class Jobs : public QObject {
    Q_OBJECT
public:
    enum class Lane {
        /// Opening, edits and previews.
        Quick,
        /// Evaluations and exports, on the snapshot they were given, so people can keep editing.
        Long,
    };

    /// A job that has a title, and so is shown and can be cancelled. On the quick lane that begins
    /// only once it has taken a while, so that the usual edit makes nothing flicker.
    struct Activity {
        QString title;
        int64_t done = 0;
        /// 0 while unknown.
        int64_t total = 0;
    };

    Jobs();
    /// Stops all jobs and waits for them. Their `finished` functions are not called.
    ~Jobs() override;

    /// Calls `work(progress)` on the lane's thread, then `finished(outcome)` on this object's.
    /// `work` must own copies of all that it reads.
    template <typename Work, typename Finished>
    std::stop_source start(Lane lane, const QString& title, Work work, Finished finished)
    {
        using Value = std::invoke_result_t<Work, const Progress&>;
        const auto outcome = std::make_shared<Outcome<Value>>();
        const auto run = [outcome, work = std::move(work)](const Progress& progress) {
            try {
                progress.throwIfCancelled();
                outcome->value.emplace(work(progress));
            } catch (const Cancelled&) {
                return;
            } catch (const std::exception& exception) {
                outcome->problem = Problem::from(exception);
            }
        };
        return post(lane, title, run,
                    [outcome, finished = std::move(finished)] { finished(std::move(*outcome)); });
    }

    bool isIdle() const { return m_jobs.empty(); }
    /// The oldest one of the quick lane, which holds up all edits, or else of the long one.
    std::optional<Activity> activity() const;
    void cancelActivity();

signals:
    void activityChanged();
    void becameIdle();
    /// A job was posted to the long lane, where work that can wait should make way for it.
    void longJobQueued();

private:
    struct Job {
        Activity activity;
        std::stop_source stop;
        Lane lane = Lane::Quick;
        bool isDue = true;
    };
    struct Worker {
        QThread thread;
        QObject receiver;
    };

    std::stop_source post(Lane lane, const QString& title, std::function<void(const Progress&)> run,
                          std::function<void()> finished);
    const Job* shownJob() const;

    std::list<Job> m_jobs;
    std::array<Worker, 2> m_workers;
};

/// A series of requests of which only the newest matters: each stops the one before, whose
/// answer is dropped.
class NewestJob {
public:
    NewestJob() = default;
    /// The answer of a job that outlives its owner, as a dialog's may, is dropped too.
    ~NewestJob() { drop(); }
    NewestJob(const NewestJob&) = delete;
    NewestJob& operator=(const NewestJob&) = delete;

    template <typename Work, typename Finished>
    void start(Jobs& jobs, Jobs::Lane lane, const QString& title, Work work, Finished finished)
    {
        drop();
        m_ticket = std::make_shared<bool>();
        m_stop = jobs.start(lane, title, std::move(work),
                            [this, ticket = std::weak_ptr(m_ticket),
                             finished = std::move(finished)](auto&& outcome) {
                                if (ticket.expired())
                                    return;
                                m_ticket.reset();
                                finished(std::forward<decltype(outcome)>(outcome));
                            });
    }

    void drop()
    {
        m_stop.request_stop();
        m_ticket.reset();
    }

    bool isRunning() const { return m_ticket != nullptr; }

private:
    std::stop_source m_stop;
    /// Exists for as long as the answer is wanted.
    std::shared_ptr<bool> m_ticket;
};

} // namespace moduscope
