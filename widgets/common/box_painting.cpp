#include "widgets/common/box_painting.h"

#include <QPainter>

namespace moduscope {

void paintBoxes(QPainter& painter, const std::vector<DrawnBox>& boxes, const Box& shown,
                const QRectF& target)
{
    const auto placed = [&](const Box& whole) {
        const Box box = whole.intersected(shown);
        const Box moved =
            Box{box.left - shown.left, box.top - shown.top, box.width, box.height}.scaled(
                target.width() / shown.width, target.height() / shown.height);
        return QRectF(moved.left, moved.top, moved.width, moved.height)
            .translated(target.topLeft());
    };
    painter.save();
    painter.setClipRect(target, Qt::IntersectClip);
    painter.setBrush(Qt::NoBrush);
    // The dashes go last, so that a true box shows on a found one that fits it.
    for (const bool areTrue : {false, true}) {
        for (const DrawnBox& drawn : boxes) {
            if (drawn.isTrue != areTrue || drawn.box.intersected(shown).isEmpty())
                continue;
            const Qt::PenStyle style = areTrue ? Qt::DotLine : Qt::SolidLine;
            painter.setOpacity(drawn.isFaint ? 0.45 : 1);
            painter.setPen(
                QPen(drawn.colour, drawn.isFaint ? 1 : 2, style, Qt::FlatCap, Qt::MiterJoin));
            painter.drawRect(placed(drawn.box).adjusted(1, 1, -1, -1));
        }
    }
    painter.setOpacity(1);
    std::vector<QRectF> labels;
    for (const DrawnBox& drawn : boxes) {
        if (drawn.label.isEmpty() || drawn.isFaint || drawn.box.intersected(shown).isEmpty())
            continue;
        const QRectF box = placed(drawn.box);
        QRectF label({},
                     painter.fontMetrics().size(Qt::TextSingleLine, drawn.label) + QSizeF(6, 0));
        label.moveLeft(
            std::max(target.left(), std::min(box.left(), target.right() - label.width())));
        label.moveTop(drawn.isTrue ? std::min(box.bottom(), target.bottom() - label.height())
                                   : std::max(box.top() - label.height(), target.top()));
        if (std::ranges::any_of(labels,
                                [&](const QRectF& other) { return other.intersects(label); }))
            continue;
        painter.fillRect(labels.emplace_back(label), drawn.colour);
        painter.setPen(qGray(drawn.colour.rgb()) > 110 ? Qt::black : Qt::white);
        painter.drawText(label, Qt::AlignCenter | Qt::TextSingleLine, drawn.label);
    }
    painter.restore();
}

} // namespace moduscope
