#include "model/document/source_watcher.h"

#include "model/base/mapped_file.h"
#include "model/core/binding.h"
#include "model/document/convert.h"
#include "model/formats/annotations.h"
#include "model/formats/open.h"
#include "model/inspect/fingerprint.h"

#include <QFileInfo>

#include <algorithm>
#include <utility>

namespace moduscope {

SourceWatcher::SourceWatcher(Document& document, Jobs& jobs)
    : m_document(document)
    , m_windowJobs(jobs)
{
    constexpr int intervalMs = 1000;
    connect(&m_timer, &QTimer::timeout, this, [this] {
        if (!m_job.isRunning())
            look();
    });
    connect(&document, &Document::opened, this, [this] {
        m_reading.drop();
        m_opened.clear();
        m_news.clear();
        emit changed();
        look();
        m_timer.start(intervalMs);
    });
}

void SourceWatcher::compareWithFile(const std::function<void(bool hasChanged)>& callback)
{
    const auto isSame = [network = m_document.original()](const Progress& progress) {
        const Network& file = unbound(*network);
        const Origin& origin = file.origin();
        const Network now =
            openModelAt(origin.path, origin.key.empty() ? "." : origin.key, progress);
        return fingerprintsAgree(fingerprintOf(file), fingerprintOf(now))
            && stateDictAnnotations(file) == stateDictAnnotations(now);
    };
    m_reading.start(m_windowJobs, Jobs::Lane::Quick, tr("Reading the model"), isSame,
                    [this, callback](const Outcome<bool>& outcome) {
                        if (outcome.value == true) {
                            m_opened.clear();
                            m_news.clear();
                            emit changed();
                            look();
                        }
                        // After a failure, reloading says what is wrong with the file.
                        if (outcome.value || outcome.problem)
                            callback(outcome.value != true);
                    });
}

void SourceWatcher::look()
{
    const auto work = [network = m_document.original()](const Progress&) {
        const Origin& origin = network->origin();
        Look now;
        const auto add = [&now](const std::filesystem::path& path) {
            const QFileInfo info(fromPath(path));
            now.stamps.push_back(
                {info.filePath(), info.exists() ? info.size() : -1, info.lastModified()});
        };
        for (const auto& file : origin.files) {
            add(file->path());
            now.isIntact = now.isIntact && file->isUnchanged();
        }
        if (origin.files.empty())
            add(origin.path);
        return now;
    };
    m_job.start(m_jobs, Jobs::Lane::Quick, {}, work, [this](const Outcome<Look>& outcome) {
        if (outcome.value)
            compare(*outcome.value);
    });
}

void SourceWatcher::compare(const Look& now)
{
    if (m_opened.empty())
        m_opened = now.stamps;
    const auto differing = std::ranges::mismatch(now.stamps, m_opened).in1;
    QString news;
    if (differing != now.stamps.end() || !now.isIntact) {
        const Stamp& stamp = differing != now.stamps.end() ? *differing : now.stamps.front();
        m_canReload = stamp.size >= 0;
        news = (m_canReload ? tr("%1 has changed on the disk. %2")
                            : tr("%1 has been moved or deleted. %2"))
                   .arg(QFileInfo(stamp.path).fileName(),
                        !now.isIntact     ? tr("Its values can no longer be read.")
                            : m_canReload ? tr("You see it as it was opened.")
                                          : tr("An export can still save it."));
    }
    if (std::exchange(m_news, news) != news)
        emit changed();
}

} // namespace moduscope
