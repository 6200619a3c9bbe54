#include "widgets/plots/map_painting.h"

#include <QPainter>

namespace moduscope {
namespace {

using State = Portion::State;

/// Orange and blue stay apart in every kind of colour blindness.
QColor fillOf(State state, const QPalette& palette)
{
    constexpr std::array<QRgb, 4> light = {0xf7b267, 0xb4d5f0, 0xdccfe3, 0xe6dfd3};
    constexpr std::array<QRgb, 4> dark = {0x9c5a14, 0x234a70, 0x57496a, 0x524c43};
    const bool isDark = palette.window().color().lightness() < 128;
    return (isDark ? dark : light).at(size_t(state));
}

QColor inkOf(const QPalette& palette, int alpha)
{
    QColor ink = palette.windowText().color();
    ink.setAlpha(alpha);
    return ink;
}

void paintDriftMark(QPainter& painter, const QRect& rect, const QPalette& palette)
{
    const int side = std::min({8, rect.width(), rect.height()});
    const QPoint corner(rect.right() + 1, rect.top());
    painter.setPen(Qt::NoPen);
    painter.setBrush(inkOf(palette, 255));
    painter.drawPolygon(QPolygon({corner, corner - QPoint(side, 0), corner + QPoint(0, side)}));
}

/// Upright where only that fits, and left out where too little of it would.
void paintLabel(QPainter& painter, const QRect& rect, const QString& label, const QColor& fill,
                const QPalette& palette)
{
    constexpr int margin = 1;
    constexpr int fewestLetters = 4;
    const QFontMetrics metrics = painter.fontMetrics();
    if (label.isEmpty() || rect.width() < metrics.averageCharWidth())
        return;
    const bool isUpright = metrics.horizontalAdvance(label) > rect.width() - 2 * margin
        && rect.height() > rect.width() && rect.width() >= metrics.ascent();
    const QSizeF room = isUpright ? rect.size().transposed() : rect.size();
    const QString text = metrics.elidedText(label, Qt::ElideRight, int(room.width()) - 2 * margin);
    if (text != label && (isUpright || text.size() < fewestLetters))
        return;
    const QRectF area(QPointF(-room.width(), -room.height()) / 2, room);
    painter.save();
    painter.translate(QRectF(rect).center());
    painter.rotate(isUpright ? -90 : 0);
    painter.fillRect(
        painter.boundingRect(area, Qt::AlignCenter, text).adjusted(-1, 1, 1, -1) & area, fill);
    painter.setPen(inkOf(palette, 255));
    painter.drawText(area, Qt::AlignCenter, text);
    painter.restore();
}

} // namespace

void paintPortion(QPainter& painter, const QRect& rect, const Portion& portion,
                  const std::vector<QRectF>& trainable, const QString& label,
                  const QPalette& palette)
{
    const State state = portion.state();
    const QColor fill = fillOf(state, palette);
    painter.fillRect(rect, fill);
    if (state == State::Frozen)
        painter.fillRect(rect, QBrush(inkOf(palette, 60), Qt::BDiagPattern));
    if (state == State::NotRecorded) {
        painter.setPen(QPen(inkOf(palette, 110), 2, Qt::DotLine, Qt::FlatCap));
        painter.drawLine(rect.left(), rect.bottom(), rect.right() + 1, rect.bottom());
    }
    if (state == State::Mixed) {
        constexpr int thickness = 4;
        for (const QRectF& stretch : trainable) {
            const int left = int(stretch.left());
            const QRect bar(left, rect.bottom() + 1 - thickness,
                            std::max(1, qRound(stretch.right()) - left), thickness);
            if (bar.intersects(rect))
                painter.fillRect(bar & rect, QColor(0xe07b10));
        }
    }

    paintLabel(painter, rect, label, fill, palette);
    if (portion.drifts())
        paintDriftMark(painter, rect, palette);
}

void paintFrame(QPainter& painter, const QRect& rect, Qt::PenStyle style, const QPalette& palette)
{
    painter.setBrush(Qt::NoBrush);
    painter.setPen(QPen(inkOf(palette, 255), 2, style, Qt::FlatCap, Qt::MiterJoin));
    painter.drawRect(rect.adjusted(1, 1, -1, -1));
}

MapLegend::MapLegend(QWidget* parent)
    : QWidget(parent)
{
    setFixedHeight(fontMetrics().height());
    setMinimumWidth(14 * fontMetrics().height());
    setToolTip(
        tr("A mixed cell's bar runs above its trainable parts. A solid corner marks frozen weights "
           "whose\nnormalisation statistics would still be updated by training."));
}

void MapLegend::setWhole(const Portion& whole, bool anyDrifts)
{
    m_hasUnrecorded = whole.hasUnrecorded;
    m_anyDrifts = anyDrifts;
    update();
}

void MapLegend::paintEvent(QPaintEvent* /*event*/)
{
    QPainter painter(this);
    int left = 0;
    const auto add = [&](const QString& text, const Portion& example) {
        const QRect swatch(left, 1, height() + 2, height() - 2);
        paintPortion(painter, swatch, example, {QRectF(left, 0, height() / 2.0, 1)}, {}, palette());
        left = swatch.right() + 5;
        painter.setPen(palette().windowText().color());
        painter.drawText(rect().adjusted(left, 0, 0, 0), Qt::AlignVCenter, text);
        left += fontMetrics().horizontalAdvance(text) + 10;
    };
    add(tr("trainable"), {2, 2});
    add(tr("frozen"), {2, 0});
    add(tr("mixed"), {.parameters = 2, .trainable = 1, .hasFrozen = true});
    if (m_hasUnrecorded)
        add(tr("not recorded"), {.parameters = 2, .trainable = 2, .hasUnrecorded = true});
    if (m_anyDrifts)
        add(tr("statistics update"), {.parameters = 2, .hasUpdatingStatistics = true});
}

} // namespace moduscope
