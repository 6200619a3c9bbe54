#include "widgets/map/map_painting.h"

#include <QPainter>

namespace moduscope {
namespace {

using State = Portion::State;

/// Orange and blue stay apart in every kind of colour blindness.
QColor fillOf(State state, const QPalette& palette)
{
    constexpr std::array<QRgb, 4> light = {0xf7b267, 0xb4d5f0, 0xdccfe3, 0xdedede};
    constexpr std::array<QRgb, 4> dark = {0x9c5a14, 0x234a70, 0x57496a, 0x484848};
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

} // namespace

void paintPortion(QPainter& painter, const QRect& rect, const Portion& portion,
                  const std::vector<QRectF>& trainable, const QString& label,
                  const QPalette& palette)
{
    const State state = portion.state();
    const QColor fill = fillOf(state, palette);
    painter.fillRect(rect, fill);
    if (state == State::Frozen)
        painter.fillRect(rect, QBrush(inkOf(palette, 90), Qt::BDiagPattern));
    if (state == State::NotRecorded)
        painter.fillRect(rect, QBrush(inkOf(palette, 90), Qt::Dense7Pattern));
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

    constexpr int margin = 2;
    const QFontMetrics metrics = painter.fontMetrics();
    const int room = rect.width() - 2 * margin;
    if (room >= metrics.averageCharWidth() && !label.isEmpty()) {
        const QString text = metrics.elidedText(label, Qt::ElideRight, room);
        if (constexpr int fewestLetters = 4; text == label || text.size() >= fewestLetters) {
            const QRect box = metrics.boundingRect(rect, Qt::AlignCenter, text);
            painter.fillRect(box.adjusted(-1, 1, 1, -1) & rect, fill);
            painter.setPen(inkOf(palette, 255));
            painter.drawText(rect, Qt::AlignCenter, text);
        }
    }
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
