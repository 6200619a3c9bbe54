#pragma once

#include "model/base/progress.h"

#include <QPainterPath>
#include <QRectF>

#include <optional>
#include <vector>

namespace moduscope {

/// A directed graph as sizes alone, so that no name from a file reaches Graphviz's parsers.
struct GraphSizes {
    struct Edge {
        size_t from = 0;
        size_t to = 0;
        /// Empty for none.
        QSize label;
    };

    /// A frame around some nodes and other frames.
    struct Group {
        /// It comes before this one.
        std::optional<size_t> outer;
        QSize label;
        std::vector<size_t> nodes;
    };

    std::vector<QSize> nodes;
    std::vector<Edge> edges;
    std::vector<Group> groups;
};

/// Where they go, in the same order and units, with y downwards.
struct GraphLayout {
    struct Edge {
        /// Ends where the arrowhead starts.
        QPainterPath curve;
        QPointF tip;
        QRectF label;
    };

    std::vector<QRectF> nodes;
    std::vector<Edge> edges;
    /// A frame with nothing in it is empty.
    std::vector<QRectF> groups;
    QRectF bounds;
};

/// From top to bottom, by Graphviz's `dot`. It waits for that process, so it is for a worker.
/// Throws Error, or Cancelled after ending the process.
GraphLayout layOut(const GraphSizes& sizes, const Progress& progress = {});

} // namespace moduscope
