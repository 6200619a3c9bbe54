#pragma once

#include "model/capture/mosaic.h"
#include "model/document/data_source.h"
#include "model/program/cost.h"

#include <QHash>

namespace moduscope {

/// One forward pass on the current sample, finished for display.
struct PreviewResult {
    /// One tensor that the focused node gave.
    struct Output {
        QString name;
        /// Type, shape and statistics.
        QString summary;
        Mosaic mosaic;
    };

    DataSource::Sample sample;
    /// The output shape of every node that ran, by path.
    QHash<QString, QString> shapes;
    QString focus;
    std::vector<Output> outputs;
    /// Of the focused node.
    Cost cost;
};

/// Keeps a PreviewResult up to date with the model, the sample and the focused node.
class Preview : public QObject {
    Q_OBJECT
public:
    Preview(Document& document, DataSource& data, Jobs& jobs);

    /// The path of the node that all panels show. It is always in the open network.
    const QString& focus() const { return m_focus; }
    /// For a node that an edit has removed, it takes the nearest ancestor.
    void setFocus(const QString& path);

    /// Null while there is no input, or after a failure.
    const std::shared_ptr<const PreviewResult>& result() const { return m_result; }
    const std::optional<Problem>& problem() const { return m_problem; }
    bool isRunning() const { return m_job.isRunning(); }

signals:
    void focusChanged();
    void changed();

private:
    void reset();
    void followEdit();
    void refresh();

    Document& m_document;
    DataSource& m_data;
    Jobs& m_jobs;
    NewestJob m_job;
    QString m_focus;
    /// What the newest request runs on.
    Snapshot m_network;
    std::shared_ptr<const PreviewResult> m_result;
    std::optional<Problem> m_problem;
};

} // namespace moduscope
