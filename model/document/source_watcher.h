#pragma once

#include "model/document/document.h"

#include <QDateTime>
#include <QTimer>

namespace moduscope {

/// Notices when the open model's files change or vanish. It polls, as network file systems, where
/// checkpoints often lie, send no notifications.
class SourceWatcher : public QObject {
    Q_OBJECT
public:
    SourceWatcher(Document& document, Jobs& jobs);

    /// What has happened, and what follows from it. Empty while the files are as they were opened.
    const QString& news() const { return m_news; }
    bool canReload() const { return m_canReload; }
    /// Reads the files. If they hold what was opened, the news is withdrawn.
    void compareWithFile(const std::function<void(bool hasChanged)>& callback);

signals:
    void changed();

private:
    struct Stamp {
        QString path;
        /// -1 if there is no such file.
        qint64 size = -1;
        QDateTime modified;

        bool operator==(const Stamp&) const = default;
    };
    struct Look {
        std::vector<Stamp> stamps;
        /// False once the values in memory have changed with a file.
        bool isIntact = true;
    };

    void look();
    void compare(const Look& now);

    Document& m_document;
    Jobs& m_windowJobs;
    QTimer m_timer;
    /// Its own, since a file server that hangs must hold up nothing else.
    Jobs m_jobs;
    NewestJob m_job;
    NewestJob m_reading;
    std::vector<Stamp> m_opened;
    QString m_news;
    bool m_canReload = false;
};

} // namespace moduscope
