#include "widgets/plots/matrix_display.h"

#include "model/document/convert.h"
#include "widgets/common/plain_text.h"

#include <QObject>

#include <algorithm>
#include <cmath>

namespace moduscope {
namespace {

double shareOf(int64_t count, int64_t sum)
{
    return sum == 0 ? 0 : double(count) / double(sum);
}

} // namespace

MatrixDisplay::MatrixDisplay(IndexedMatrixPtr matrix, const MatrixStyle& style)
    : m_source(std::move(matrix))
    , m_style(style)
    , m_places(m_source->matrix.size())
{
    if (isDifference())
        m_style.normalization = Normalization::None;
    m_filled.reserve(m_places.size() + m_source->confusions.size());
    for (int64_t place = 0; place < std::ssize(m_places); ++place) {
        m_places[classAt(place)] = place;
        m_names.append(toQt(m_source->matrix.nameAt(classAt(place))));
        m_filled.push_back({place, place});
    }
    for (const Confusion& cell : m_source->confusions)
        m_filled.push_back({m_places[cell.row], m_places[cell.column]});
    for (const auto& [row, column] : m_filled) {
        if (!isHidden(row, column))
            m_highest = std::max(m_highest, std::abs(valueAt(row, column)));
    }
    const bool isShareOfClass = m_style.normalization == Normalization::Rows
        || m_style.normalization == Normalization::Columns;
    if (m_highest == 0 || (isShareOfClass && !m_style.hidesDiagonal))
        m_highest = 1;
}

double MatrixDisplay::valueAt(int64_t row, int64_t column) const
{
    const int64_t count = m_source->matrix.at(classAt(row), classAt(column));
    switch (m_style.normalization) {
    case Normalization::Rows:
        return shareOf(count, m_source->rowSums[classAt(row)]);
    case Normalization::Columns:
        return shareOf(count, m_source->columnSums[classAt(column)]);
    case Normalization::Total:
        return shareOf(count, m_source->total);
    case Normalization::None:
        break;
    }
    return double(count);
}

QString MatrixDisplay::labelAt(int64_t row, int64_t column) const
{
    constexpr int64_t mostClassesWithZeros = 20;
    const double value = valueAt(row, column);
    if (isHidden(row, column) || (value == 0 && size() > mostClassesWithZeros))
        return {};
    if (value == 0)
        return "0";
    if (m_style.normalization == Normalization::None) {
        const int64_t count = std::llround(std::abs(value));
        const char* sign = value < 0 ? "−" : isDifference() ? "+" : "";
        return sign + (count < 10'000 ? QString::number(count) : shortCount(count).remove(' '));
    }
    // A cell with something in it must not read as 0.
    if (value < 0.0005)
        return "<.001";
    const bool isFine = value < 0.005 || (m_highest < 0.2 && value < 1);
    return isFine ? QString::number(value, 'f', 3).mid(1) : QString::number(value, 'f', 2);
}

QString MatrixDisplay::describe(int64_t row, int64_t column) const
{
    const int64_t count = m_source->matrix.at(classAt(row), classAt(column));
    QString text = QObject::tr("True: %1\nPredicted: %2\n%3")
                       .arg(m_names[row], m_names[column], toQt(m_source->amountText(count)));
    if (isDifference())
        return text;
    const auto percent = [count](int64_t sum, char format, int digits) {
        return QString::number(100 * shareOf(count, sum), format, digits);
    };
    text += QObject::tr(" (%1% of the row)").arg(percent(m_source->rowSums[classAt(row)], 'f', 1));
    if (m_style.normalization == Normalization::Columns)
        text += QObject::tr("\n%1% of the column")
                    .arg(percent(m_source->columnSums[classAt(column)], 'f', 1));
    if (m_style.normalization == Normalization::Total)
        text += QObject::tr("\n%1% of all").arg(percent(m_source->total, 'g', 3));
    return text;
}

QString MatrixDisplay::legend() const
{
    QString units = toQt(m_source->units);
    switch (m_style.normalization) {
    case Normalization::Rows:
        return QObject::tr("Share of the true class");
    case Normalization::Columns:
        return QObject::tr("Share of the predicted class");
    case Normalization::Total:
        return QObject::tr("Share of all %1").arg(units);
    case Normalization::None:
        break;
    }
    units[0] = units[0].toUpper();
    return isDifference() ? QObject::tr("Change in mistakes: blue is better") : units;
}

ColourMap MatrixDisplay::colours(bool onDark) const
{
    using Kind = ColourMap::Kind;
    const Kind diverging = onDark ? Kind::DivergingOnDark : Kind::DivergingOnLight;
    return {isDifference() ? diverging : Kind::Viridis, m_style.boostsFaint};
}

} // namespace moduscope
