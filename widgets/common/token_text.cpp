#include "widgets/common/token_text.h"

#include "model/data/text/vocabulary.h"
#include "model/document/convert.h"
#include "widgets/common/plain_text.h"

#include <QAbstractTextDocumentLayout>

#include <cmath>

namespace moduscope {
namespace {

/// For -1 to 1. It is translucent, so that text can be read on it in both themes.
QColor tintOf(double strength)
{
    QColor colour = strength < 0 ? QColor(0x3b, 0x82, 0xf6) : QColor(0xf0, 0x7c, 0x1a);
    colour.setAlphaF(std::isnan(strength) ? 0 : float(0.75 * std::min(1.0, std::abs(strength))));
    return colour;
}

} // namespace

TokenText::Pieces TokenText::plain(const Vocabulary& vocabulary, const std::vector<int64_t>& ids)
{
    const Strings texts = vocabulary.read(ids);
    Pieces pieces;
    for (size_t at = 0; at < ids.size(); ++at)
        pieces.append(
            {toQt(texts[at]), QColor(128, 128, 128, at % 2 == 0 ? 0 : 45),
             tr("%1 (token %2)").arg(toQt(vocabulary.titleOf(ids[at])), QString::number(ids[at]))});
    return pieces;
}

TokenText::Pieces TokenText::bySurprise(const Vocabulary& vocabulary,
                                        const std::vector<int64_t>& ids,
                                        const std::vector<std::optional<double>>& logProbabilities)
{
    // About that of a blind guess among the tokens.
    constexpr double deepest = 11;
    Pieces pieces = plain(vocabulary, ids);
    for (qsizetype at = 0; at < pieces.size(); ++at) {
        if (const std::optional<double>& known = logProbabilities.at(at)) {
            pieces[at].tint = tintOf(-*known / deepest);
            pieces[at].toolTip += tr("\nProbability %L1%").arg(100 * std::exp(*known), 0, 'g', 3);
        }
    }
    return pieces;
}

TokenText::Pieces TokenText::byAttribution(const Vocabulary& vocabulary,
                                           const std::vector<int64_t>& ids,
                                           const std::vector<double>& attribution)
{
    double largest = 0;
    for (const double value : attribution)
        largest = std::max(largest, std::abs(value));
    Pieces pieces = plain(vocabulary, ids);
    for (qsizetype at = 0; at < std::min<qsizetype>(pieces.size(), std::ssize(attribution)); ++at) {
        pieces[at].tint = tintOf(attribution[at] / largest);
        pieces[at].toolTip +=
            tr("\nAdds %L1 to the log-probability").arg(attribution[at], 0, 'g', 3);
    }
    return pieces;
}

TokenText::TokenText(const char* name, const QString& accessibleName)
{
    setObjectName(name);
    setAccessibleName(accessibleName);
    setReadOnly(true);
    setUndoRedoEnabled(false);
    setTabChangesFocus(true);
    setFrameShape(NoFrame);
    document()->setDocumentMargin(2);
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Maximum);
    connect(document()->documentLayout(), &QAbstractTextDocumentLayout::documentSizeChanged, this,
            &QWidget::updateGeometry);
}

void TokenText::setPieces(const Pieces& pieces)
{
    if (std::exchange(m_pieces, pieces) == pieces)
        return;
    clear();
    QTextCursor cursor(document());
    cursor.beginEditBlock();
    for (const Piece& piece : pieces) {
        QTextCharFormat format;
        format.setBackground(piece.tint);
        format.setToolTip(plainToolTip(piece.toolTip));
        cursor.insertText(QString(piece.text).replace('\n', "↵\n"), format);
    }
    cursor.endEditBlock();
    setTextCursor(cursor);
}

QSize TokenText::sizeHint() const
{
    return minimumSizeHint().expandedTo({0, int(std::ceil(document()->size().height()))});
}

QSize TokenText::minimumSizeHint() const
{
    return {QTextEdit::minimumSizeHint().width(), fontMetrics().height() + 6};
}

} // namespace moduscope
