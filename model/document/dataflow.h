#pragma once

#include "model/document/analysis.h"
#include "model/document/data_source.h"
#include "model/document/module_selection.h"
#include "model/inspect/dataflow/flow_graph.h"

#include <memory>
#include <optional>
#include <set>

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

struct DataflowRequest {
    DataSource::Pass pass;
    /// Null if the shapes have yet to be found.
    std::shared_ptr<const DataflowResult::Run> known;
    FlowScope scope;
    std::set<std::string> opened;
    bool showsReshapes = false;
};

/// Keeps the graph of one scope up to date with the model and the sample, while it is active.
class Dataflow : public Analysis<DataflowRequest, DataflowResult> {
    Q_OBJECT
public:
    Dataflow(Document& document, DataSource& data, ModuleSelection& selection, Jobs& jobs);

    void setActive(bool active);
    /// The result may lag behind it.
    const FlowScope& scope() const { return m_scope; }
    /// For a leaf, it takes the scope around it.
    void setScope(const FlowScope& scope);
    /// The modules that are opened in place. One stays so while a module around it is closed.
    const std::set<std::string>& opened() const { return m_opened; }
    void setOpened(std::set<std::string> paths);

private:
    void ended(const Outcome<ResultPtr>& outcome) override;
    void followEdit();
    void forgetRun();
    void invalidate();
    void refresh();

    Document& m_document;
    DataSource& m_data;
    ModuleSelection& m_selection;
    FlowScope m_scope;
    std::set<std::string> m_opened;
    bool m_isActive = false;
    bool m_needsRun = true;
    std::shared_ptr<const DataflowResult::Run> m_run;
};

} // namespace moduscope
