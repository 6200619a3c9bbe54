#include "widgets/panels/map/map_canvas.h"

#include "widgets/common/part_text.h"
#include "widgets/plots/map_painting.h"

#include <QPainter>

namespace moduscope {
namespace {

/// On whole pixels, with a gap to its neighbours where it can spare one.
QRect pixelsOf(const Icicle::Cell& cell)
{
    const int left = qRound(cell.rect.left());
    const int width = qRound(cell.rect.right()) - left;
    return {left, int(cell.rect.top()), width > 2 ? width - 1 : width, int(cell.rect.height()) - 1};
}

bool anyIn(const std::vector<bool>& mask, Icicle::Range range)
{
    const auto end = mask.begin() + ptrdiff_t(range.end);
    return std::find(mask.begin() + ptrdiff_t(range.begin), end, true) != end;
}

} // namespace

MapCanvas::MapCanvas(QWidget* parent)
    : QWidget(parent)
{
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    QFont smaller = font();
    smaller.setPointSizeF(0.9 * smaller.pointSizeF());
    setFont(smaller);
}

void MapCanvas::setNetwork(const Snapshot& network)
{
    if (m_breakdown && &m_breakdown->network()->outline() != &network->outline()) {
        std::string path = m_breakdown->network()->outline().nodes()[m_root].path;
        while (!network->outline().findNode(path))
            path = std::string(parentPath(path));
        m_root = network->outline().findNode(path).value();
        m_selection.clear();
    }
    m_breakdown.emplace(network);
    layOut();
}

void MapCanvas::zoomTo(size_t node)
{
    if (std::exchange(m_root, node) != node)
        layOut();
}

void MapCanvas::layOut()
{
    if (!m_breakdown)
        return;
    while (m_root != 0 && m_breakdown->of({m_root}).parameters == 0)
        m_root = m_breakdown->network()->outline().nodes()[m_root].parent;
    m_icicle = Icicle(*m_breakdown, m_root, size(), fontMetrics().height());
    m_hovered = {};
    update();
    emit laidOut();
}

void MapCanvas::setSelection(std::vector<Part> parts)
{
    for (Part& part : parts)
        part = m_breakdown->placeOf(part);
    if (parts == m_selection)
        return;
    m_selection = std::move(parts);
    const auto& nodes = m_breakdown->network()->outline().nodes();
    size_t root = m_root;
    while (!m_selection.empty()
           && !Icicle::Range{root, nodes[root].end}.contains(m_selection.front().node))
        root = nodes[root].parent;
    zoomTo(root);
    update();
}

void MapCanvas::setDraft(const std::shared_ptr<const DraftResult>& draft)
{
    m_draft = draft;
    update();
}

bool MapCanvas::isDimmed(const Icicle::Cell& cell) const
{
    return m_draft && m_draft->network == m_breakdown->network()
        && !anyIn(m_draft->touched.nodes, cell.nodes)
        && !anyIn(m_draft->touched.tensors, cell.names);
}

void MapCanvas::setHovered(const Icicle::Cell* cell)
{
    const QRect hovered = cell != nullptr ? pixelsOf(*cell) : QRect();
    if (hovered != m_hovered)
        update(QRegion(std::exchange(m_hovered, hovered)) + hovered);
}

void MapCanvas::setSwept(const QRectF& area)
{
    if (std::exchange(m_swept, area) != area)
        update();
}

QSize MapCanvas::minimumSizeHint() const
{
    return {100, 4 * fontMetrics().height()};
}

void MapCanvas::resizeEvent(QResizeEvent* /*event*/)
{
    layOut();
}

void MapCanvas::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    if (m_icicle.cells().empty()) {
        painter.setPen(palette().placeholderText().color());
        painter.drawText(rect(), Qt::AlignCenter, tr("The model has no parameters."));
        return;
    }
    QColor veil = palette().base().color();
    veil.setAlpha(205);
    for (const Icicle::Cell& cell : m_icicle.cells()) {
        const QRect pixels = pixelsOf(cell);
        paintPortion(painter, pixels, cell.portion, m_icicle.trainable(),
                     cell.members == 1 ? labelOf(*m_breakdown->network(), cell.part) : QString(),
                     palette());
        if (isDimmed(cell))
            painter.fillRect(pixels, veil);
    }
    painter.fillRect(m_hovered, QColor(255, 255, 255, 70));
    for (const Part& part : m_selection) {
        if (const Icicle::Cell* cell = m_icicle.cellFor(part))
            paintFrame(painter, pixelsOf(*cell), cell->part == part ? Qt::SolidLine : Qt::DotLine,
                       palette());
    }
    if (!m_swept.isEmpty()) {
        QColor tint = palette().link().color();
        painter.setPen(QPen(tint, 2));
        tint.setAlpha(70);
        painter.setBrush(tint);
        painter.drawRect(m_swept.adjusted(1, 1, -1, -1));
    }
    if (hasFocus() && window()->testAttribute(Qt::WA_KeyboardFocusChange)) {
        painter.setBrush(Qt::NoBrush);
        painter.setPen(palette().link().color());
        painter.drawRect(rect().adjusted(0, 0, -1, -1));
    }
}

} // namespace moduscope
