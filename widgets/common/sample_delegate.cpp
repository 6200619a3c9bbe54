#include "widgets/common/sample_delegate.h"

#include "model/document/overlay.h"
#include "model/eval/tasks/detection/close_up.h"
#include "widgets/common/box_painting.h"
#include "widgets/common/colour_map.h"
#include "widgets/common/sample_model.h"

#include <QPainter>
#include <QTextLayout>

#include <algorithm>

namespace moduscope {
namespace {

using Look = EvaluationResult::Look;

constexpr int margin = 4;

constexpr int passageLines = 3;

void writeLine(QPainter& painter, const QRect& area, Qt::Alignment alignment, const QString& text,
               Qt::TextElideMode elision = Qt::ElideRight)
{
    painter.drawText(area, int(alignment) | Qt::TextSingleLine,
                     painter.fontMetrics().elidedText(text.simplified(), elision, area.width()));
}

void paintCloseUp(QPainter& painter, const QRect& frame, const SampleCard& card,
                  const CloseUp& boxes)
{
    const Box region = boxes.regionIn(card.original);
    const Box part = region.scaled(double(card.picture.width()) / card.original.width,
                                   double(card.picture.height()) / card.original.height);
    QRectF target({},
                  QSizeF(region.width, region.height).scaled(frame.size(), Qt::KeepAspectRatio));
    target.moveCenter(QRectF(frame).center());
    painter.setRenderHint(QPainter::SmoothPixmapTransform);
    painter.drawImage(target, card.picture, {part.left, part.top, part.width, part.height});
    paintBoxes(painter,
               {{boxes.found.value_or(Box()), toColour(colourOfFound)},
                {boxes.truth.value_or(Box()), toColour(colourOfTruth), true}},
               region, target);
}

} // namespace

SampleDelegate::SampleDelegate(const SampleModel& model, QObject* parent)
    : QStyledItemDelegate(parent)
    , m_model(model)
{
}

QSize SampleDelegate::sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const
{
    const int line = option.fontMetrics.height();
    const Look look = m_model.run()->look;
    const int captions = m_model.remarkAt(index.row()).isEmpty() ? 1 : 2;
    const int height = look == Look::Picture ? m_side + captions * line
        : look == Look::Text                 ? (passageLines + 1) * line
                                             : line;
    return {m_side + 2 * margin, height + 2 * margin};
}

void SampleDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option,
                           const QModelIndex& index) const
{
    m_model.fetch(index.row());
    const bool isSelected = option.state.testFlag(QStyle::State_Selected);
    const QRect area = option.rect.adjusted(margin, margin, -margin, -margin);
    painter->save();
    painter->setClipRect(option.rect, Qt::IntersectClip);
    if (isSelected)
        painter->fillRect(option.rect, option.palette.highlight());
    painter->setFont(option.font);
    painter->setPen(option.palette.color(isSelected ? QPalette::HighlightedText : QPalette::Text));
    switch (m_model.run()->look) {
    case Look::Picture:
        paintPicture(*painter, area, index.row());
        break;
    case Look::Text:
        paintPassage(*painter, area, index.row());
        painter->setOpacity(isSelected ? 1 : 0.6);
        writeLine(*painter, area, Qt::AlignTop, index.data().toString());
        break;
    case Look::Plain:
        writeLine(*painter, area, Qt::AlignTop, index.data().toString(), Qt::ElideMiddle);
    }
    painter->restore();
}

void SampleDelegate::paintPicture(QPainter& painter, const QRect& area, int row) const
{
    const QRect frame(area.topLeft(), QSize(m_side, m_side));
    const SampleCard* card = m_model.cardAt(row);
    if (card != nullptr && card->original.width > 0) {
        paintCloseUp(painter, frame, *card,
                     CloseUp(*m_model.run()->evaluation.findings, m_model.predictionAt(row)));
    } else if (card != nullptr && !card->picture.isNull()) {
        QRect target({}, card->picture.size().scaled(frame.size(), Qt::KeepAspectRatio));
        target.moveCenter(frame.center());
        // A small image is enlarged into visible pixels, since those are what the model gets.
        painter.setRenderHint(QPainter::SmoothPixmapTransform,
                              card->picture.width() > target.width());
        painter.drawImage(target,
                          card->heat.defined()
                              ? underMap(card->picture, card->heat,
                                         target.size() * painter.device()->devicePixelRatio())
                              : card->picture);
        if (const Prediction& listed = m_model.predictionAt(row); card->pixels)
            painter.drawImage(target,
                              overlayOf(*card->pixels, Overlay::Errors,
                                        ClassPair{listed.truth, listed.predicted}));
    } else {
        painter.fillRect(frame, QColor(128, 128, 128, 50));
        painter.drawText(frame, Qt::AlignCenter, card != nullptr ? tr("unreadable") : "…");
    }
    const QStringList remarks = m_model.remarkAt(row).split('\n', Qt::SkipEmptyParts);
    QRect line(area.left(), frame.bottom() + 2, area.width(), painter.fontMetrics().height());
    for (const QString& text :
         remarks.isEmpty() ? QStringList{m_model.confidenceAt(row)} : remarks) {
        writeLine(painter, line, Qt::AlignHCenter, text);
        line.translate(0, line.height());
    }
    if (const QString confidence = m_model.confidenceAt(row);
        !remarks.isEmpty() && !confidence.isEmpty()) {
        // The remark has the lines below, so this goes into a corner of the picture.
        const QRect corner =
            painter.boundingRect(frame, Qt::AlignRight | Qt::AlignBottom, ' ' + confidence + ' ')
            & frame;
        painter.fillRect(corner, QColor(0, 0, 0, 150));
        painter.setPen(Qt::white);
        painter.drawText(corner, Qt::AlignCenter, confidence);
    }
}

void SampleDelegate::paintPassage(QPainter& painter, const QRect& area, int row) const
{
    constexpr qsizetype longest = 400;
    const QFontMetrics metrics = painter.fontMetrics();
    const auto [whole, marked, after] = m_model.excerptAt(row);
    // At most a line comes first, so that the mark is in view however long the passage is.
    const QString before = metrics.elidedText(whole.right(longest), Qt::ElideLeft, area.width());
    QString text = before + marked + after.left(longest);
    QTextCharFormat mark;
    mark.setFontWeight(QFont::Bold);
    mark.setFontUnderline(true);
    mark.setBackground(QColor(240, 170, 0, 110));
    QList<QTextLayout::FormatRange> formats = {{int(before.size()), int(marked.size()), mark}};
    if (const TokenText::Pieces pieces = m_model.attributionAt(row); !pieces.isEmpty()) {
        // A long text starts shortly before the word that has mattered most.
        constexpr qsizetype lead = 12;
        const auto strongest = std::ranges::max_element(
            pieces, {}, [](const auto& piece) { return piece.tint.alpha(); });
        const qsizetype skipped = pieces.size() > 4 * lead
            ? std::max<qsizetype>(0, strongest - pieces.begin() - lead)
            : 0;
        text = skipped > 0 ? "…" : "";
        formats.clear();
        for (const TokenText::Piece& piece : pieces.mid(skipped)) {
            formats.append({int(text.size()), int(piece.text.size()), {}});
            formats.back().format.setBackground(piece.tint);
            text += piece.text;
        }
    }
    std::ranges::replace_if(
        text, [](QChar letter) { return letter.isSpace(); }, ' ');
    QTextLayout layout(text, painter.font());
    layout.setFormats(formats);
    QTextOption wrapping;
    wrapping.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    layout.setTextOption(wrapping);
    const int ellipsis = metrics.horizontalAdvance("…");
    std::optional<QPointF> cut;
    layout.beginLayout();
    for (int number = 1; number <= passageLines; ++number) {
        QTextLine line = layout.createLine();
        if (!line.isValid())
            break;
        line.setLineWidth(area.width() - (number == passageLines ? ellipsis : 0));
        line.setPosition(QPointF(0, number * metrics.height()));
        if (number == passageLines && line.textStart() + line.textLength() < text.size())
            cut = QPointF(line.naturalTextWidth(), line.y() + line.ascent());
    }
    layout.endLayout();
    layout.draw(&painter, area.topLeft());
    if (cut)
        painter.drawText(area.topLeft() + *cut, "…");
}

} // namespace moduscope
