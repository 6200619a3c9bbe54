#pragma once

#include "model/capture/predictions.h"
#include "model/document/data_source.h"
#include "model/graph/cost.h"

#include <QHash>
#include <QImage>

namespace moduscope {

/// One forward pass on the current sample, finished for display.
struct PreviewResult {
    DataSource::Sample sample;
    /// The output shape of every node that ran, by path.
    QHash<QString, QString> shapes;
    QString focus;
    /// What the focused node gave, named as by Capture::tensorsOf().
    NamedTensors outputs;
    /// Of the focused node.
    Cost cost;
    /// The first sample as the model sees it. Null unless it is an image.
    QImage picture;
    /// The inputs' types and shapes, and their first values if they are whole numbers.
    QString inputsText;
    Predictions predictions;
    QStringList warnings;
    /// Set if the pass did not get to its end.
    std::optional<Problem> failure;
    QString failedNode;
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
    /// The same, but after a failure inside the model, what was captured until then.
    const std::shared_ptr<const PreviewResult>& resultSoFar() const { return m_resultSoFar; }
    const std::optional<Problem>& problem() const { return m_problem; }
    bool isRunning() const { return m_job.isRunning(); }

signals:
    void focusChanged();
    void changed();
    /// The model, the sample or the device has changed, so any other pass is out of date too.
    void outdated();

private:
    void reset();
    void followEdit();
    void startOver();
    void refresh();

    Document& m_document;
    DataSource& m_data;
    Jobs& m_jobs;
    NewestJob m_job;
    QString m_focus;
    /// What the newest request runs on.
    Snapshot m_network;
    std::shared_ptr<const PreviewResult> m_result;
    std::shared_ptr<const PreviewResult> m_resultSoFar;
    std::optional<Problem> m_problem;
};

} // namespace moduscope
