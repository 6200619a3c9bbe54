#include "widgets/panels/map/parameter_map.h"

#include "widgets/common/icons.h"
#include "widgets/common/part_text.h"
#include "widgets/common/plain_text.h"

#include <QAction>
#include <QApplication>
#include <QMouseEvent>
#include <QToolTip>

namespace moduscope {

ParameterMap::ParameterMap(QWidget* parent)
    : MapCanvas(parent)
{
    setAccessibleName(tr("Parameter map"));
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setContextMenuPolicy(Qt::ActionsContextMenu);
    addAction(tr("&Freeze or unfreeze"), Qt::Key_Space, this, [this] { toggle(current()); });
    m_zoomIn = addAction(tr("Zoom &in"), this, &ParameterMap::zoomIn);
    m_zoomIn->setShortcuts({Qt::Key_Plus, Qt::Key_Equal, Qt::Key_Return, Qt::Key_Enter});
    m_zoomOut = addAction(tr("Zoom &out"), this, [this] { zoomTo(parentOf({root()})); });
    m_zoomIn->setIcon(icon("zoom-in"));
    m_zoomOut->setIcon(icon("zoom-out"));
    m_zoomOut->setShortcuts({Qt::Key_Minus, Qt::Key_Backspace});
    addAction(tr("Show the &whole model"), Qt::Key_Home, this, [this] { zoomTo(0); });
    for (QAction* action : actions())
        action->setShortcutContext(Qt::WidgetShortcut);
    connect(this, &MapCanvas::laidOut, this, &ParameterMap::updateActions);
}

void ParameterMap::updateActions()
{
    m_zoomIn->setEnabled(largestIn(root(), /*modulesOnly=*/true).has_value());
    m_zoomOut->setEnabled(root() != 0);
}

Part ParameterMap::current() const
{
    const bool isInView = !selection().empty() && icicle().cellFor(selection().front()) != nullptr;
    return isInView ? selection().front() : Part{root()};
}

size_t ParameterMap::parentOf(const Part& part) const
{
    return part.name ? part.node : breakdown()->network()->outline().nodes()[part.node].parent;
}

std::optional<Part> ParameterMap::largestIn(size_t node, bool modulesOnly) const
{
    std::vector<Part> parts = breakdown()->partsOf(node);
    std::erase_if(parts, [&](const Part& part) { return modulesOnly && part.name; });
    const auto largest = std::ranges::max_element(
        parts, {}, [&](const Part& part) { return breakdown()->of(part).parameters; });
    return parts.empty() ? std::nullopt : std::optional(*largest);
}

std::optional<Part> ParameterMap::neighbour(int key) const
{
    const Part from = current();
    if (key == Qt::Key_Up)
        return Part{parentOf(from)};
    if (key == Qt::Key_Down)
        return from.name ? std::nullopt : largestIn(from.node, /*modulesOnly=*/false);
    const std::vector<Part> row = breakdown()->partsOf(parentOf(from));
    const auto at = std::ranges::find(row, from);
    if (at == row.end() || at == (key == Qt::Key_Left ? row.begin() : row.end() - 1))
        return std::nullopt;
    return key == Qt::Key_Left ? *(at - 1) : *(at + 1);
}

void ParameterMap::toggle(const Part& part)
{
    // As a box in the tree does, a mixed part becomes trainable first.
    const Portion::State state = breakdown()->of(part).state();
    emit trainableRequested(part,
                            state == Portion::State::Frozen || state == Portion::State::Mixed);
}

void ParameterMap::zoomIn()
{
    if (current().node != root())
        zoomTo(current().node);
    else if (const auto largest = largestIn(root(), /*modulesOnly=*/true))
        zoomTo(largest->node);
}

bool ParameterMap::event(QEvent* event)
{
    if (event->type() != QEvent::ToolTip)
        return MapCanvas::event(event);
    const auto& help = static_cast<const QHelpEvent&>(*event);
    const Icicle::Cell* cell = icicle().cellAt(help.pos());
    if (cell == nullptr) {
        QToolTip::hideText();
        return true;
    }
    QStringList lines = linesAbout(*breakdown(), cell->part);
    if (cell->members > 1)
        lines << tr("It is the largest of %L1 neighbours in this cell.").arg(cell->members);
    lines << tr("Double-click, or drag across neighbours, to freeze or unfreeze. Scroll to zoom.");
    QToolTip::showText(help.globalPos(), plainToolTip(lines.join('\n')), this,
                       cell->rect.toAlignedRect());
    return true;
}

std::vector<const Icicle::Cell*> ParameterMap::sweptCells(double x) const
{
    std::vector<const Icicle::Cell*> cells;
    if (!m_dragStart || std::abs(x - m_dragStart->x()) < QApplication::startDragDistance())
        return cells;
    const QRectF stroke = QRectF(*m_dragStart, QPointF(x, m_dragStart->y() + 0.01)).normalized();
    for (const Icicle::Cell& cell : icicle().cells()) {
        if (cell.rect.intersects(stroke))
            cells.push_back(&cell);
    }
    cells.resize(cells.size() > 1 ? cells.size() : 0);
    return cells;
}

void ParameterMap::endDrag()
{
    m_dragStart.reset();
    setSwept({});
}

void ParameterMap::mouseMoveEvent(QMouseEvent* event)
{
    setHovered(icicle().cellAt(event->position()));
    QRectF area;
    for (const Icicle::Cell* cell : sweptCells(event->position().x()))
        area |= cell->rect;
    setSwept(area);
}

void ParameterMap::mouseReleaseEvent(QMouseEvent* event)
{
    const std::vector<const Icicle::Cell*> cells = sweptCells(event->position().x());
    endDrag();
    if (cells.empty())
        return;
    // All that lies between the ends, with the neighbours that are too narrow to have a cell.
    const Outline& outline = breakdown()->network()->outline();
    const size_t first = cells.front()->names.begin;
    const size_t last = cells.back()->names.end;
    std::vector<Part> parts;
    std::vector<size_t> parents;
    for (const Icicle::Cell* cell : cells) {
        if (parents.empty() || parents.back() != parentOf(cell->part))
            parents.push_back(parentOf(cell->part));
    }
    for (const size_t parent : parents) {
        for (const Part& part : breakdown()->partsOf(parent)) {
            if (const size_t name = part.name.value_or(outline.nodes()[part.node].tensorsBegin);
                name >= first && name < last)
                parts.push_back(part);
        }
    }
    emit swept(parts, std::ranges::all_of(parts, [this](const Part& part) {
                   return breakdown()->of(part).state() == Portion::State::Frozen;
               }));
}

void ParameterMap::leaveEvent(QEvent* /*event*/)
{
    setHovered(nullptr);
}

void ParameterMap::mousePressEvent(QMouseEvent* event)
{
    const Icicle::Cell* cell = icicle().cellAt(event->position());
    if (cell == nullptr)
        return;
    const Part part = cell->part; // the answer may lay the cells out again
    const bool isForMenu =
        event->button() == Qt::RightButton && !selection().empty() && part == selection().front();
    if (event->button() == Qt::LeftButton && event->modifiers() == Qt::NoModifier)
        m_dragStart = event->position();
    if (!isForMenu)
        emit chosen(part, event->modifiers().testFlag(Qt::ControlModifier));
}

void ParameterMap::mouseDoubleClickEvent(QMouseEvent* event)
{
    const Icicle::Cell* cell = icicle().cellAt(event->position());
    if (cell != nullptr && event->button() == Qt::LeftButton)
        toggle(Part(cell->part));
}

void ParameterMap::wheelEvent(QWheelEvent* event)
{
    m_wheelAngle += event->angleDelta().y();
    if (std::abs(m_wheelAngle) < QWheelEvent::DefaultDeltasPerStep || icicle().cells().empty())
        return;
    const double secondRow = 1.5 * icicle().cells().front().rect.height();
    if (std::exchange(m_wheelAngle, 0) < 0)
        m_zoomOut->trigger();
    else if (const Icicle::Cell* cell = icicle().cellAt({event->position().x(), secondRow}))
        zoomTo(cell->part.node);
}

void ParameterMap::keyPressEvent(QKeyEvent* event)
{
    if (event->key() == Qt::Key_Escape && m_dragStart)
        endDrag();
    else if (event->key() < Qt::Key_Left || event->key() > Qt::Key_Down)
        MapCanvas::keyPressEvent(event);
    else if (const std::optional<Part> next = neighbour(event->key()))
        emit chosen(*next, event->modifiers().testFlag(Qt::ShiftModifier));
}

} // namespace moduscope
