// How HeatMap reduces the cells in view to no more blocks than there are pixels.

#include "widgets/plots/heat_map.h"

#include <algorithm>
#include <cmath>

namespace moduscope {
namespace {

/// QCPColorMap's ranges name the centres of the outer cells, but the edges if there is just one.
QCPRange centres(int64_t first, int64_t step, int blocks)
{
    const double edge = double(first) - 0.5;
    const double inset = blocks == 1 ? 0 : double(step) / 2;
    return {edge + inset, edge + double(step * blocks) - inset};
}

} // namespace

HeatMap::Span HeatMap::spanOf(const QCPAxis& axis, int64_t cells, int pixels)
{
    Span span{std::clamp<int64_t>(std::llround(axis.range().lower), 0, cells),
              std::clamp<int64_t>(std::llround(axis.range().upper) + 1, 0, cells)};
    span.step = (span.end - span.first) / std::max(1, pixels) + 1;
    return span;
}

std::optional<double> HeatMap::blockMaximum(Cell corner) const
{
    std::optional<double> maximum;
    for (int64_t row = corner.row; row < std::min(corner.row + m_rows.step, m_grid.rows); ++row) {
        const int64_t end = std::min(corner.column + m_columns.step, m_grid.columns);
        for (int64_t column = corner.column; column < end; ++column) {
            const std::optional<double> value = m_grid.value({row, column});
            if (value && !std::isfinite(*value))
                return value;
            if (value
                && (!maximum
                    || (m_grid.keepsExtremes ? std::abs(*value) > std::abs(*maximum)
                                             : *value > *maximum)))
                maximum = value;
        }
    }
    return maximum;
}

void HeatMap::fillView()
{
    const Span rows = spanOf(*yAxis, m_grid.rows, axisRect()->height());
    const Span columns = spanOf(*xAxis, m_grid.columns, axisRect()->width());
    if (rows == m_rows && columns == m_columns)
        return;
    m_rows = rows;
    m_columns = columns;
    m_infinities.clear();

    QCPColorMapData& blocks = *m_map->data();
    blocks.clearAlpha();
    blocks.setSize(columns.blocks(), rows.blocks());
    blocks.setRange(centres(columns.first, columns.step, columns.blocks()),
                    centres(rows.first, rows.step, rows.blocks()));
    if (m_grid.filled) {
        fillSparsely(blocks);
        return;
    }
    for (int y = 0; y < rows.blocks(); ++y) {
        for (int x = 0; x < columns.blocks(); ++x) {
            const Cell corner{rows.first + y * rows.step, columns.first + x * columns.step};
            const std::optional<double> value = blockMaximum(corner);
            const bool isInfinite = value && std::isinf(*value);
            blocks.setCell(x, y, value && !isInfinite ? *value : m_map->dataRange().lower);
            if (isInfinite)
                m_infinities.push_back(corner);
            if (!value)
                blocks.setAlpha(x, y, 0);
        }
    }
}

void HeatMap::fillSparsely(QCPColorMapData& blocks) const
{
    blocks.fill(0);
    for (const Cell& cell : *m_grid.filled) {
        if (cell.row < m_rows.first || cell.row >= m_rows.end || cell.column < m_columns.first
            || cell.column >= m_columns.end)
            continue;
        const int x = int((cell.column - m_columns.first) / m_columns.step);
        const int y = int((cell.row - m_rows.first) / m_rows.step);
        const std::optional<double> value = m_grid.value(cell);
        if (value && std::abs(*value) > std::abs(blocks.cell(x, y)))
            blocks.setCell(x, y, *value);
        else if (!value && m_rows.step == 1 && m_columns.step == 1)
            blocks.setAlpha(x, y, 0);
    }
}

} // namespace moduscope
