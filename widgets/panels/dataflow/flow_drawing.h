#pragma once

#include "model/document/dataflow.h"
#include "widgets/panels/dataflow/graph_layout.h"

#include <QFont>

#include <memory>
#include <vector>

namespace moduscope {

/// A graph with its texts and places, finished for display.
struct FlowDrawing {
    struct Caption {
        QString title;
        QString detail;
        bool canEnter = false;
    };

    std::shared_ptr<const DataflowResult> source;
    /// These follow the graph's nodes, edges and groups.
    std::vector<Caption> captions;
    QStringList edgeLabels;
    QStringList groupTitles;
    GraphLayout layout;

    const FlowGraph& graph() const { return source->graph; }
};

/// For a worker.
FlowDrawing drawingOf(std::shared_ptr<const DataflowResult> source, const QFont& font,
                      const Progress& progress);

} // namespace moduscope
