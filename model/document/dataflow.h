#pragma once

#include "model/document/data_source.h"
#include "model/inspect/dataflow/flow_graph.h"

#include <memory>
#include <optional>

namespace moduscope {

struct DataflowResult {
    /// What the shapes came from. It outlasts a change of scope.
    struct Run {
        SiteShapes shapes;
        /// Empty when the model has no input yet.
        QString sample;
        std::optional<Problem> problem;
    };

    Snapshot network;
    FlowGraph graph;
    std::shared_ptr<const Run> run;
};

/// Keeps the graph of one scope up to date with the model and the sample, while it is active.
class Dataflow : public QObject {
    Q_OBJECT
public:
    Dataflow(Document& document, DataSource& data, Jobs& jobs);

    void setActive(bool active);
    const FlowScope& scope() const { return m_scope; }
    /// For a leaf, it takes the scope around it.
    void setScope(const FlowScope& scope);
    void setShowReshapes(bool show);

    /// Null until the open model has one. It may lag behind scope().
    const std::shared_ptr<const DataflowResult>& result() const { return m_result; }
    const std::optional<Problem>& problem() const { return m_problem; }

signals:
    void changed();

private:
    void reset();
    void followEdit();
    void forgetRun();
    void invalidate();
    void refresh();

    Document& m_document;
    DataSource& m_data;
    Jobs& m_jobs;
    NewestJob m_job;
    FlowScope m_scope;
    bool m_showsReshapes = false;
    bool m_isActive = false;
    bool m_isStale = true;
    /// What the newest request runs on.
    Snapshot m_network;
    std::shared_ptr<const DataflowResult::Run> m_run;
    std::shared_ptr<const DataflowResult> m_result;
    std::optional<Problem> m_problem;
};

} // namespace moduscope
