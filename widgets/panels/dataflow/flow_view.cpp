#include "widgets/panels/dataflow/flow_view.h"

#include "model/core/totals.h"
#include "model/document/convert.h"
#include "model/inspect/breakdown.h"
#include "widgets/common/part_text.h"
#include "widgets/common/plain_text.h"
#include "widgets/panels/dataflow/flow_items.h"

#include <QHelpEvent>
#include <QKeyEvent>
#include <QMouseEvent>
#include <QToolTip>
#include <QWheelEvent>

#include <algorithm>
#include <cmath>

namespace moduscope {
namespace {

constexpr double zoomStep = 1.25;

bool isCall(const FlowGraph::Node& node)
{
    return node.kind == FlowGraph::Node::Kind::Call;
}

/// By its own selection, or that of a container whose place it takes.
bool isCovered(std::string_view path, const std::string& around, const QStringList& selected)
{
    for (; !path.empty() && path != around; path = parentPath(path)) {
        if (selected.contains(toQt(path)))
            return true;
    }
    return false;
}

} // namespace

FlowView::FlowView(QWidget* parent)
    : QGraphicsView(parent)
{
    setScene(new QGraphicsScene(this));
    setAccessibleName(tr("Dataflow graph"));
    setRenderHint(QPainter::Antialiasing);
    setDragMode(ScrollHandDrag);
    setFrameShape(QFrame::NoFrame);
    setAcceptDrops(false); // dropped files are the window's
}

FlowView::~FlowView()
{
    scene()->clear(); // before the drawing that the items refer to
}

void FlowView::setDrawing(std::shared_ptr<const FlowDrawing> drawing)
{
    const bool keepsView =
        m_drawing && drawing && m_drawing->graph().scope == drawing->graph().scope;
    scene()->clear();
    m_nodes.clear();
    m_edges.clear();
    m_current.reset();
    m_drawing = std::move(drawing);
    if (!m_drawing)
        return;
    for (size_t node = 0; node < m_drawing->graph().nodes.size(); ++node)
        scene()->addItem(m_nodes.emplace_back(new FlowNodeItem(*m_drawing, node)));
    for (size_t edge = 0; edge < m_drawing->graph().edges.size(); ++edge)
        scene()->addItem(m_edges.emplace_back(new FlowEdgeItem(*m_drawing, edge)));
    for (size_t group = 0; group < m_drawing->graph().groups.size(); ++group)
        scene()->addItem(new FlowGroupItem(*m_drawing, group));
    setColouredByOperator(m_isColouredByOperator);
    setSceneRect(m_drawing->layout.bounds + QMarginsF(12, 12, 12, 12));
    if (keepsView || m_nodes.empty())
        return;
    // A graph that would be too small to read starts at its top instead.
    const double scale = std::clamp(scaleToFit(), 0.75, 1.0);
    setTransform(QTransform::fromScale(scale, scale));
    centerOn(m_drawing->layout.nodes.front().center().x(), sceneRect().top());
}

void FlowView::setNetwork(const Snapshot& network)
{
    m_breakdown = std::make_unique<Breakdown>(network);
    // Unlike the map's shares, totals count a tied tensor under each of its names.
    const std::vector<Totals> totals = totalsOf(*network);
    for (size_t index = 0; index < m_nodes.size(); ++index) {
        const FlowGraph::Node& node = m_drawing->graph().nodes[index];
        if (const auto found = network->outline().findNode(node.path); found && isCall(node)) {
            const Totals& total = totals[*found];
            m_nodes[index]->setPortion({total.parameters, total.trainable, total.hasFrozen,
                                        total.hasUnrecorded,
                                        m_breakdown->of({*found}).hasUpdatingStatistics});
        }
    }
}

void FlowView::setSelection(const QStringList& paths, const QString& current)
{
    if (!m_drawing)
        return;
    const FlowGraph& graph = m_drawing->graph();
    m_currentPath = current;
    if (m_current && toQt(graph.nodes[*m_current].path) != current)
        m_current.reset();
    for (size_t index = 0; index < m_nodes.size() && isCall(graph.nodes[index]); ++index) {
        const QString path = toQt(graph.nodes[index].path);
        const std::optional<size_t> group = graph.nodes[index].group;
        m_nodes[index]->setChosen(isCovered(
            graph.nodes[index].path, group ? graph.groups[*group].path : graph.scope.path, paths));
        if (!m_current && path == current) {
            m_current = index;
            ensureVisible(m_nodes[index]);
        }
    }
    if (const auto group =
            std::ranges::find(graph.groups, current.toStdString(), &FlowGraph::Group::path);
        !m_current && group != graph.groups.end()) {
        const QRectF frame = m_drawing->layout.groups[group - graph.groups.begin()];
        ensureVisible(QRectF(frame.topLeft(),
                             QSizeF(frame.width(), std::min(frame.height(), height() / 2.0))));
    }
    for (size_t edge = 0; edge < m_edges.size(); ++edge)
        m_edges[edge]->setEmphasised(isChosen(graph.edges[edge].from)
                                     || isChosen(graph.edges[edge].to));
}

bool FlowView::isChosen(size_t node) const
{
    return m_nodes.at(node)->isChosen();
}

void FlowView::setColouredByOperator(bool isColoured)
{
    m_isColouredByOperator = isColoured;
    for (FlowNodeItem* node : m_nodes)
        node->setColouredByOperator(isColoured);
}

void FlowView::zoomBy(double factor)
{
    const double scale = std::clamp(transform().m11() * factor, std::min(scaleToFit(), 0.25), 4.0);
    setTransform(QTransform::fromScale(scale, scale));
}

void FlowView::showAll()
{
    zoomBy(std::min(scaleToFit(), 1.0) / transform().m11());
}

double FlowView::scaleToFit() const
{
    const QSize room = (maximumViewportSize() - QSize(2, 2)).expandedTo({1, 1});
    return std::min(room.width() / std::max(1.0, sceneRect().width()),
                    room.height() / std::max(1.0, sceneRect().height()));
}

void FlowView::changeEvent(QEvent* event)
{
    if (event->type() == QEvent::PaletteChange || event->type() == QEvent::EnabledChange)
        scene()->setPalette(palette());
    QGraphicsView::changeEvent(event);
}

bool FlowView::viewportEvent(QEvent* event)
{
    if (event->type() != QEvent::ToolTip)
        return QGraphicsView::viewportEvent(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const auto node = nodeAt(help->pos());
    QToolTip::showText(help->globalPos(), node ? plainToolTip(describe(*node)) : QString(), this);
    return true;
}

void FlowView::keyPressEvent(QKeyEvent* event)
{
    switch (event->key()) {
    case Qt::Key_Down:
    case Qt::Key_Up:
        step(event->key() == Qt::Key_Down ? 1 : -1);
        break;
    case Qt::Key_Return:
    case Qt::Key_Enter:
        if (m_current)
            enter(*m_current);
        break;
    case Qt::Key_Right:
        if (m_current)
            open(*m_current);
        break;
    case Qt::Key_Left:
        closeCurrent();
        break;
    case Qt::Key_Backspace:
        emit upRequested();
        break;
    case Qt::Key_Plus:
    case Qt::Key_Equal:
    case Qt::Key_Minus:
        zoomBy(event->key() == Qt::Key_Minus ? 1 / zoomStep : zoomStep);
        break;
    case Qt::Key_0:
        showAll();
        break;
    default:
        QGraphicsView::keyPressEvent(event);
    }
}

void FlowView::mousePressEvent(QMouseEvent* event)
{
    const auto node = nodeAt(event->pos());
    if (event->button() == Qt::BackButton)
        emit upRequested();
    else if (event->button() == Qt::LeftButton && node && isCall(m_drawing->graph().nodes[*node]))
        choose(*node, event->modifiers().testFlag(Qt::ControlModifier));
    else
        QGraphicsView::mousePressEvent(event);
}

void FlowView::mouseDoubleClickEvent(QMouseEvent* event)
{
    if (event->button() != Qt::LeftButton)
        mousePressEvent(event);
    else if (const auto node = nodeAt(event->pos()); node && m_drawing->captions[*node].canEnter
             && !event->modifiers().testFlag(Qt::ShiftModifier))
        open(*node);
    else if (node)
        enter(*node);
    else if (const auto group = groupAt(event->pos()))
        emit openRequested(toQt(m_drawing->graph().groups[*group].path), false);
    else
        showAll();
}

void FlowView::wheelEvent(QWheelEvent* event)
{
    if (!event->modifiers().testFlag(Qt::ControlModifier)) {
        QGraphicsView::wheelEvent(event);
        return;
    }
    setTransformationAnchor(AnchorUnderMouse);
    zoomBy(std::pow(zoomStep, event->angleDelta().y() / double(QWheelEvent::DefaultDeltasPerStep)));
    setTransformationAnchor(AnchorViewCenter);
}

std::optional<size_t> FlowView::nodeAt(const QPoint& position) const
{
    const QPointF point = mapToScene(position);
    for (size_t node = 0; node < m_nodes.size(); ++node) {
        if (m_drawing->layout.nodes[node].contains(point))
            return node;
    }
    return std::nullopt;
}

QString FlowView::describe(size_t node) const
{
    const FlowGraph::Node& call = m_drawing->graph().nodes[node];
    QStringList lines = {toQt(describePath(call.path))};
    if (m_breakdown && isCall(call)) {
        const auto found = m_breakdown->network()->outline().findNode(call.path);
        if (found && m_breakdown->of({*found}).parameters > 0)
            lines = linesAbout(*m_breakdown, {*found});
    }
    if (m_drawing->captions[node].canEnter)
        lines << tr("Double-click to open it here. With Shift, or Enter, it is shown alone.");
    return lines.join('\n');
}

void FlowView::choose(size_t node, bool extends)
{
    m_current = node;
    emit chosen(toQt(m_drawing->graph().nodes[node].path), extends);
}

void FlowView::step(int by)
{
    if (!m_drawing)
        return;
    const auto& nodes = m_drawing->graph().nodes;
    // From an opened module, it goes on with the first call in that.
    const auto inside = std::ranges::find_if(
        nodes, [prefix = m_currentPath.toStdString() + '.'](const FlowGraph::Node& node) {
            return node.path.starts_with(prefix);
        });
    const size_t next = m_current ? *m_current + by
        : inside != nodes.end()   ? size_t(inside - nodes.begin())
                                  : 0;
    if (next < m_nodes.size() && isCall(m_drawing->graph().nodes[next])) {
        ensureVisible(m_nodes[next]);
        choose(next, false);
    }
}

void FlowView::enter(size_t node)
{
    const FlowGraph::Node& call = m_drawing->graph().nodes[node];
    if (m_drawing->captions[node].canEnter)
        emit entered({call.path, call.call});
    else if (!isCall(call))
        emit upRequested();
}

void FlowView::open(size_t node)
{
    if (m_drawing->captions[node].canEnter)
        emit openRequested(toQt(m_drawing->graph().nodes[node].path), true);
}

void FlowView::closeCurrent()
{
    if (!m_current)
        emit openRequested(m_currentPath, false);
    else if (const auto group = m_drawing->graph().nodes[*m_current].group)
        emit openRequested(toQt(m_drawing->graph().groups[*group].path), false);
}

std::optional<size_t> FlowView::groupAt(const QPoint& position) const
{
    for (size_t group = m_drawing ? m_drawing->layout.groups.size() : 0; group-- > 0;) {
        if (m_drawing->layout.groups[group].contains(mapToScene(position)))
            return group;
    }
    return std::nullopt;
}

} // namespace moduscope
