#pragma once

#include "model/document/document.h"
#include "model/inspect/comparison.h"

namespace moduscope {

struct ComparisonResult {
    Comparison comparison;
    Snapshot other;
};

/// Compares the open model's weights with another file's, and again after each edit of them.
class Comparer : public QObject {
    Q_OBJECT

public:
    Comparer(Document& document, Jobs& jobs, Reporter& reporter);

    /// If it fails or is cancelled, the last result stays.
    void compareWith(const QString& path, const QString& key = {});
    /// Null if there is none for the model as it is now.
    const std::shared_ptr<const ComparisonResult>& result() const { return m_result; }

signals:
    void changed();

private:
    void start(const std::function<Snapshot(const Progress&)>& openOther);
    void clear();

    Document& m_document;
    Jobs& m_jobs;
    Reporter& m_reporter;
    NewestJob m_job;
    /// What the newest request runs on, and with what.
    Snapshot m_network;
    std::function<Snapshot(const Progress&)> m_openOther;
    std::shared_ptr<const ComparisonResult> m_result;
};

} // namespace moduscope
