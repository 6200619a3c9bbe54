#pragma once

#include <QTextEdit>

#include <optional>

namespace moduscope {

struct Vocabulary;

/// Running text in which each token has a tint and a tooltip.
class TokenText : public QTextEdit {
    Q_OBJECT
public:
    struct Piece {
        QString text;
        QColor tint;
        QString toolTip;

        bool operator==(const Piece&) const = default;
    };
    using Pieces = QList<Piece>;

    /// Every other token is shaded, so that they can be told apart.
    static Pieces plain(const Vocabulary& vocabulary, const std::vector<int64_t>& ids);
    /// The less likely a token was, the deeper its orange.
    static Pieces bySurprise(const Vocabulary& vocabulary, const std::vector<int64_t>& ids,
                             const std::vector<std::optional<double>>& logProbabilities);
    /// Orange speaks for the answer, and blue against it.
    static Pieces byAttribution(const Vocabulary& vocabulary, const std::vector<int64_t>& ids,
                                const std::vector<double>& attribution);

    TokenText(const char* name, const QString& accessibleName);

    /// Scrolls to the end, where the text is in question.
    void setPieces(const Pieces& pieces);
    const Pieces& pieces() const { return m_pieces; }

    /// As high as its text.
    QSize sizeHint() const override;
    QSize minimumSizeHint() const override;

private:
    Pieces m_pieces;
};

} // namespace moduscope
