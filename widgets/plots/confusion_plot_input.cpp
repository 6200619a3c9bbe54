// How the mouse and the keyboard move ConfusionPlot's selection and its view.

#include "widgets/plots/confusion_plot.h"

#include <algorithm>
#include <cmath>

namespace moduscope {

std::optional<HeatMap::Cell> ConfusionPlot::cellNear(const QPoint& position) const
{
    constexpr double reachPixels = 3;
    const std::optional<Cell> under = cellAt(position);
    if (!under || cellSize().width() > reachPixels)
        return under;
    const auto reach = int64_t(std::ceil(reachPixels / cellSize().width()));
    const auto appeal = [&](int64_t row, int64_t column) {
        const double value = m_display->isHidden(row, column) ? 0 : m_display->valueAt(row, column);
        return std::pair(std::abs(value),
                         -std::abs(row - under->row) - std::abs(column - under->column));
    };
    Cell best = *under;
    for (const auto& [row, column] : m_display->filled()) {
        if (std::abs(row - under->row) <= reach && std::abs(column - under->column) <= reach
            && appeal(row, column) > appeal(best.row, best.column))
            best = {row, column};
    }
    return best;
}

void ConfusionPlot::select(std::optional<Cell> cell)
{
    m_selected = cell;
    setAccessibleDescription(cell ? m_display->describe(cell->row, cell->column) : QString());
    replotSoon();
    emit selectionMoved();
}

void ConfusionPlot::clearSelection()
{
    select(std::nullopt);
}

void ConfusionPlot::jumpTo(size_t row, size_t column)
{
    const Cell cell{m_display->placeOf(row), m_display->placeOf(column)};
    // As many classes as can all be named along the slanted axis, and no fewer than are worth it.
    const double readable =
        std::max(12.0, std::floor(axisRect()->width() / (1.7 * fontMetrics().height())));
    if (xAxis->range().size() > 1.5 * readable
        || xAxis->range().size() < double(m_display->size())) {
        const double span = std::min(readable, std::ceil(xAxis->range().size()));
        const double before = std::floor(span / 2) + 0.5;
        xAxis->setRange(double(cell.column) - before, span, Qt::AlignLeft);
        yAxis->setRange(double(cell.row) - before, span, Qt::AlignLeft);
    }
    select(cell);
}

void ConfusionPlot::bringIntoView(Cell cell)
{
    for (const auto& [axis, place] : {std::pair(xAxis, cell.column), std::pair(yAxis, cell.row)}) {
        const QCPRange range = axis->range();
        axis->moveRange(std::max(0.0, double(place) + 0.5 - range.upper)
                        + std::min(0.0, double(place) - 0.5 - range.lower));
    }
}

void ConfusionPlot::step(int64_t rows, int64_t columns)
{
    const Cell wanted = m_selected
        ? Cell{m_selected->row + rows, m_selected->column + columns}
        : Cell{std::llround(yAxis->range().lower + 0.5), std::llround(xAxis->range().lower + 0.5)};
    const Cell cell{std::clamp<int64_t>(wanted.row, 0, m_display->size() - 1),
                    std::clamp<int64_t>(wanted.column, 0, m_display->size() - 1)};
    bringIntoView(cell);
    select(cell);
}

void ConfusionPlot::zoom(double factor)
{
    if (xAxis->range().size() * factor < 1)
        return;
    xAxis->scaleRange(factor, m_selected ? double(m_selected->column) : xAxis->range().center());
    yAxis->scaleRange(factor, m_selected ? double(m_selected->row) : yAxis->range().center());
    replotSoon();
}

void ConfusionPlot::keyPressEvent(QKeyEvent* event)
{
    if (!m_display || m_display->size() == 0) {
        event->ignore();
        return;
    }
    const int64_t far = event->modifiers().testFlag(Qt::ShiftModifier) ? 10 : 1;
    switch (event->key()) {
    case Qt::Key_Left:
        return step(0, -far);
    case Qt::Key_Right:
        return step(0, far);
    case Qt::Key_Up:
        return step(-far, 0);
    case Qt::Key_Down:
        return step(far, 0);
    case Qt::Key_Plus:
    case Qt::Key_Equal:
        return zoom(0.5);
    case Qt::Key_Minus:
        return zoom(2);
    case Qt::Key_Home:
    case Qt::Key_0:
        return resetZoom();
    case Qt::Key_Escape:
        return clearSelection();
    case Qt::Key_Return:
    case Qt::Key_Enter:
        emit selectionEntered();
        return;
    default:
        event->ignore();
    }
}

void ConfusionPlot::mouseDoubleClickEvent(QMouseEvent* event)
{
    m_pressedAt.reset(); // the zoom is undone, so another cell lies under the release
    HeatMap::mouseDoubleClickEvent(event);
}

void ConfusionPlot::mousePressEvent(QMouseEvent* event)
{
    m_pressedAt = event->pos();
    HeatMap::mousePressEvent(event);
}

void ConfusionPlot::mouseReleaseEvent(QMouseEvent* event)
{
    HeatMap::mouseReleaseEvent(event);
    constexpr int dragPixels = 4;
    if (event->button() != Qt::LeftButton || !m_pressedAt
        || (event->pos() - *m_pressedAt).manhattanLength() >= dragPixels)
        return;
    if (const std::optional<Cell> cell = cellNear(event->pos()))
        select(cell);
}

} // namespace moduscope
