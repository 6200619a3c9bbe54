#pragma once

#include "model/document/indexed_matrix.h"
#include "widgets/common/colour_map.h"

#include <QStringList>

#include <vector>

namespace moduscope {

struct MatrixStyle {
    /// A difference is always shown in counts.
    Normalization normalization = Normalization::None;
    ClassOrder order = ClassOrder::Id;
    /// The colours then span the mistakes alone.
    bool hidesDiagonal = false;
    bool boostsFaint = false;
};

/// From this many classes on, single mistakes are too small to see without `boostsFaint`.
inline constexpr size_t manyClasses = 50;

/// A matrix in a style: what the plot and the saved figure both draw. Any thread may read it.
/// Rows and columns are places in the style's order, which classAt() turns into the matrix's own.
class MatrixDisplay {
public:
    struct Place {
        int64_t row = 0;
        int64_t column = 0;
    };

    MatrixDisplay(IndexedMatrixPtr matrix, const MatrixStyle& style);

    const IndexedMatrixPtr& source() const { return m_source; }
    const MatrixStyle& style() const { return m_style; }
    int64_t size() const { return m_names.size(); }
    size_t classAt(int64_t place) const { return m_source->order(m_style.order)[place]; }
    int64_t placeOf(size_t index) const { return m_places[index]; }
    const QStringList& names() const { return m_names; }
    /// The diagonal, and all other cells that are not 0.
    const std::vector<Place>& filled() const { return m_filled; }

    bool isHidden(int64_t row, int64_t column) const
    {
        return m_style.hidesDiagonal && row == column;
    }
    double valueAt(int64_t row, int64_t column) const;
    /// What its colour stands for. In a difference that is the change in mistakes, so a gain on the
    /// diagonal counts as negative, and one colour always means better.
    double shadeAt(int64_t row, int64_t column) const
    {
        return isDifference() && row == column ? -valueAt(row, column) : valueAt(row, column);
    }
    /// What to write into a cell. Empty for hidden ones, and for 0 in a large matrix.
    QString labelAt(int64_t row, int64_t column) const;
    QString describe(int64_t row, int64_t column) const;

    /// The ends of the colour bar, and its title.
    double lowest() const { return isDifference() ? -m_highest : 0; }
    double highest() const { return m_highest; }
    QString legend() const;
    ColourMap colours(bool onDark) const;

private:
    bool isDifference() const { return m_source->kind == IndexedMatrix::Kind::Difference; }

    IndexedMatrixPtr m_source;
    MatrixStyle m_style;
    QStringList m_names;
    std::vector<int64_t> m_places;
    std::vector<Place> m_filled;
    double m_highest = 0;
};

} // namespace moduscope
