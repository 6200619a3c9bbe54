#pragma once

#include "model/inspect/breakdown.h"

#include <QRectF>

namespace moduscope {

/// Lays a subtree out in rows, each part under its module and as wide as its share. The work
/// follows the pixels, not the model: neighbours too narrow to see are one cell, with none below.
class Icicle {
public:
    /// Indices from `begin` up to `end`.
    struct Range {
        size_t begin = 0;
        size_t end = 0;

        bool contains(size_t index) const { return begin <= index && index < end; }
    };
    struct Cell {
        QRectF rect;
        /// The largest of its members.
        Part part;
        int members = 0;
        Portion portion;
        /// All that it stands for, in the outline's nodes and tensor names.
        Range nodes;
        Range names;
    };

    Icicle() = default;
    /// Rows that would be lower than `lowestRow` are left out.
    Icicle(const Breakdown& breakdown, size_t root, QSizeF size, double lowestRow);

    /// Parents come first.
    const std::vector<Cell>& cells() const { return m_cells; }
    /// From left to right, the stretches that are trainable. Their heights mean nothing.
    const std::vector<QRectF>& trainable() const { return m_trainable; }
    const Cell* cellAt(QPointF position) const;
    /// The part's own cell, or else the smallest that stands for it. Null outside the root.
    const Cell* cellFor(const Part& part) const;

private:
    /// While laying out, a cell's top is the number of its row.
    void add(const Breakdown& breakdown, const Cell& cell, int rowsLeft);

    std::vector<Cell> m_cells;
    std::vector<QRectF> m_trainable;
};

} // namespace moduscope
