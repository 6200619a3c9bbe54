#include "widgets/panels/dataflow/flow_items.h"

#include "widgets/plots/map_painting.h"

#include <QGraphicsScene>
#include <QPainter>

#include <array>
#include <utility>

namespace moduscope {
namespace {

constexpr int frameRoom = 6;

QColor inkOf(const QPalette& palette, int alpha)
{
    QColor ink = palette.text().color();
    ink.setAlpha(alpha);
    return ink;
}

} // namespace

QString titleOf(FlowGraph::Family family)
{
    return QStringList{QObject::tr("convolution"),   QObject::tr("linear"),
                       QObject::tr("attention"),     QObject::tr("embedding"),
                       QObject::tr("normalisation"), QObject::tr("activation")}
        .value(qsizetype(family));
}

QColor fillOf(FlowGraph::Family family, const QPalette& palette)
{
    if (family == FlowGraph::Family::Other)
        return palette.window().color();
    const int hue = std::array{212, 265, 325, 48, 150, 14}.at(size_t(family));
    return palette.base().color().lightness() < 128 ? QColor::fromHsl(hue, 110, 72)
                                                    : QColor::fromHsl(hue, 180, 214);
}

FlowGroupItem::FlowGroupItem(const FlowDrawing& drawing, size_t index)
    : m_rect(drawing.layout.groups[index])
    , m_title(drawing.groupTitles[qsizetype(index)])
{
    setZValue(-1);
}

void FlowGroupItem::paint(QPainter* painter, const QStyleOptionGraphicsItem* /*option*/,
                          QWidget* /*widget*/)
{
    const QPalette palette = scene()->palette();
    painter->setPen(inkOf(palette, 70));
    painter->setBrush(inkOf(palette, 9));
    painter->drawRoundedRect(m_rect, 6, 6);
    painter->setFont(scene()->font());
    painter->setPen(inkOf(palette, 200));
    painter->drawText(m_rect.adjusted(8, 4, 0, 0), Qt::AlignTop, m_title);
}

FlowNodeItem::FlowNodeItem(const FlowDrawing& drawing, size_t index)
    : m_node(drawing.graph().nodes[index])
    , m_caption(drawing.captions[index])
    , m_rect(drawing.layout.nodes[index].toRect())
{
    setZValue(1);
}

void FlowNodeItem::setPortion(const Portion& portion)
{
    m_portion = portion;
    update();
}

void FlowNodeItem::setColouredByOperator(bool isColoured)
{
    m_isColouredByOperator = isColoured;
    update();
}

void FlowNodeItem::setChosen(bool chosen)
{
    if (std::exchange(m_isChosen, chosen) != chosen)
        update();
}

QRectF FlowNodeItem::boundingRect() const
{
    return m_rect.adjusted(-frameRoom, -frameRoom, frameRoom, frameRoom);
}

void FlowNodeItem::paint(QPainter* painter, const QStyleOptionGraphicsItem* /*option*/,
                         QWidget* /*widget*/)
{
    const QPalette palette = scene()->palette();
    const bool isCall = m_node.kind == FlowGraph::Node::Kind::Call;
    const bool hasParameters = m_portion.parameters > 0 && !m_isColouredByOperator;
    const double radius = isCall ? (hasParameters ? 0 : 4) : m_rect.height() / 2.0;
    painter->setFont(scene()->font());
    if (hasParameters)
        paintParameters(*painter, palette);

    const bool isInert = m_node.isBypassed || m_node.isIdle;
    painter->setPen(QPen(inkOf(palette, 150), 1, isInert ? Qt::DashLine : Qt::SolidLine));
    painter->setBrush(
        hasParameters ? QBrush()
            : isCall
            ? fillOf(m_isColouredByOperator ? m_node.family : FlowGraph::Family::Other, palette)
            : palette.base());
    painter->drawRoundedRect(m_rect, radius, radius);
    if (!hasParameters) {
        const QRect text = m_rect.adjusted(0, 4, 0, -4);
        painter->setPen(inkOf(palette, 255));
        painter->drawText(text, Qt::AlignHCenter | Qt::AlignTop, m_caption.title);
        painter->setPen(inkOf(palette, 175));
        painter->drawText(text, Qt::AlignHCenter | Qt::AlignBottom, m_caption.detail);
    }
    if (m_isChosen)
        paintFrame(*painter, m_rect.adjusted(-4, -4, 4, 4), Qt::SolidLine, palette);
}

void FlowNodeItem::paintParameters(QPainter& painter, const QPalette& palette) const
{
    const int half = m_rect.height() / 2;
    const double trainable = double(m_portion.trainable) / double(m_portion.parameters);
    const QRectF bar(m_rect.left(), 0, m_rect.width() * trainable, 1);
    Portion lower = m_portion;
    lower.hasUpdatingStatistics = false;                  // its mark belongs in the top corner only
    painter.setRenderHint(QPainter::Antialiasing, false); // or the halves would show a seam
    paintPortion(painter, m_rect.adjusted(0, 0, 0, half - m_rect.height()), m_portion, {},
                 m_caption.title, palette);
    paintPortion(painter, m_rect.adjusted(0, half, 0, 0), lower, {bar}, m_caption.detail, palette);
    painter.setRenderHint(QPainter::Antialiasing);
}

FlowEdgeItem::FlowEdgeItem(const FlowDrawing& drawing, size_t index)
    : m_place(drawing.layout.edges[index])
    , m_label(drawing.edgeLabels[qsizetype(index)])
{
    constexpr double arrowRoom = 12;
    m_bounds = m_place.curve.controlPointRect()
                   .adjusted(-arrowRoom, -arrowRoom, arrowRoom, arrowRoom)
                   .united(m_place.label);
}

void FlowEdgeItem::setEmphasised(bool emphasised)
{
    if (std::exchange(m_isEmphasised, emphasised) != emphasised)
        update();
}

void FlowEdgeItem::paint(QPainter* painter, const QStyleOptionGraphicsItem* /*option*/,
                         QWidget* /*widget*/)
{
    const QPalette palette = scene()->palette();
    const QColor ink = inkOf(palette, m_isEmphasised ? 255 : 150);
    painter->strokePath(m_place.curve, QPen(ink, m_isEmphasised ? 2 : 1));

    const QPointF base = m_place.curve.currentPosition();
    const QPointF along = m_place.tip - base;
    const QPointF across = QPointF(-along.y(), along.x()) / 2;
    painter->setPen(Qt::NoPen);
    painter->setBrush(ink);
    painter->drawPolygon(QPolygonF({m_place.tip, base + across, base - across}));

    painter->setFont(scene()->font());
    painter->setPen(inkOf(palette, m_isEmphasised ? 255 : 190));
    painter->drawText(m_place.label, Qt::AlignCenter, m_label);
}

} // namespace moduscope
