#include "model/document/jobs.h"
#include "model/document/window_words.h"

#include <QTimer>

#include <algorithm>
#include <unistd.h>

namespace moduscope {

Problem Problem::from(const std::exception& exception)
{
    const Error error = toError(exception);
    QString message = QString::fromUtf8(error.what());
    // A question's last sentence names the options that its buttons stand for.
    if (const qsizetype end = message.lastIndexOf(". ", message.indexOf(" --"));
        !error.answers().empty() && end > 0)
        message.truncate(end + 1);
    return {inWindowWords(message), QString::fromStdString(error.details()), error.answers()};
}

Jobs::Jobs()
{
    for (Worker& worker : m_workers) {
        worker.receiver.moveToThread(&worker.thread);
        // The engine takes every core, and the window must still get one. Linux ignores QThread's
        // priority, but applies this to the calling thread and to those that it starts.
        connect(&worker.thread, &QThread::started, &worker.receiver, [] { std::ignore = nice(5); });
    }
}

Jobs::~Jobs()
{
    for (const Job& job : m_jobs)
        job.stop.request_stop();
    for (Worker& worker : m_workers) {
        worker.thread.quit();
        worker.thread.wait();
    }
}

std::stop_source Jobs::post(Lane lane, const QString& title,
                            std::function<void(const Progress&)> run,
                            std::function<void()> finished)
{
    // Only this object's thread touches the list. Queued calls arrive in order, so the entry
    // outlives every report of progress.
    const auto job = m_jobs.insert(m_jobs.end(), Job{{title}, {}, lane});
    if (lane == Lane::Quick && !title.isEmpty()) {
        constexpr int noticeableMs = 250;
        job->isDue = false;
        QTimer::singleShot(noticeableMs, this, [this, stop = job->stop] {
            if (const auto slow = std::ranges::find(m_jobs, stop, &Job::stop);
                slow != m_jobs.end()) {
                slow->isDue = true;
                emit activityChanged();
            }
        });
    }
    const auto report = [this, job, lastStep = int64_t{-1}](int64_t done, int64_t total) mutable {
        constexpr int64_t steps = 200;
        const int64_t step = done * steps / std::max<int64_t>(1, total);
        if (std::exchange(lastStep, step) == step)
            return;
        QMetaObject::invokeMethod(this, [this, job, done, total] {
            job->activity.done = done;
            job->activity.total = total;
            emit activityChanged();
        });
    };
    auto finish = [this, job, finished = std::move(finished)]() mutable {
        m_jobs.erase(job);
        // Either thread may destroy this lambda, but what `finished` holds belongs to this one.
        std::exchange(finished, nullptr)();
        emit activityChanged();
        if (isIdle())
            emit becameIdle();
    };
    const auto rename = [this, job](const std::string& stage) {
        QMetaObject::invokeMethod(this, [this, job, stage] {
            job->activity.title = QString::fromStdString(stage);
            emit activityChanged();
        });
    };
    const Progress progress{job->stop.get_token(), report, rename};
    Worker& worker = m_workers.at(size_t(lane));
    if (!worker.thread.isRunning())
        worker.thread.start(); // not before, as some owners use one lane only
    auto work = [this, run = std::move(run), progress, finish = std::move(finish)]() mutable {
        const auto owned = std::exchange(run, nullptr); // likewise, to be destroyed on this thread
        owned(progress);
        QMetaObject::invokeMethod(this, std::move(finish));
    };
    QMetaObject::invokeMethod(&worker.receiver, std::move(work));
    // Views post jobs without a title while they paint, and a progress bar would repaint them.
    if (!title.isEmpty())
        emit activityChanged();
    if (lane == Lane::Long)
        emit longJobQueued();
    return job->stop;
}

const Jobs::Job* Jobs::shownJob() const
{
    for (const Lane lane : {Lane::Quick, Lane::Long}) {
        for (const Job& job : m_jobs) {
            if (job.lane == lane && job.isDue && !job.activity.title.isEmpty())
                return &job;
        }
    }
    return nullptr;
}

std::optional<Jobs::Activity> Jobs::activity() const
{
    const Job* job = shownJob();
    return job != nullptr ? std::optional(job->activity) : std::nullopt;
}

void Jobs::cancelActivity()
{
    if (const Job* job = shownJob())
        std::stop_source(job->stop).request_stop();
}

} // namespace moduscope
