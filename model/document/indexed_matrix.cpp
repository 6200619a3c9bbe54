#include "model/document/indexed_matrix.h"

#include <cstdlib>
#include <optional>

namespace moduscope {

IndexedMatrix::IndexedMatrix(ConfusionMatrix source, std::string unitName, Kind matrixKind)
    : matrix(std::move(source))
    , unit(std::move(unitName))
    , units(matrixKind == Kind::Entities ? "entities" : unit + 's')
    , kind(matrixKind)
    , columnSums(matrix.columnSums())
{
    for (size_t row = 0; row < matrix.size(); ++row)
        total += rowSums.emplace_back(matrix.rowSum(row));

    // A gain and a loss of one size matter equally.
    std::optional<ConfusionMatrix> sizes;
    if (kind == Kind::Difference) {
        sizes = matrix;
        for (Confusion& cell : sizes->cells)
            cell.count = std::abs(cell.count);
    }
    const ConfusionMatrix& ranked = sizes ? *sizes : matrix;
    confusions = worstConfusions(ranked, ranked.cells.size());
    for (Confusion& cell : confusions)
        cell.count = matrix.at(cell.row, cell.column);
    for (const ClassOrder by : {ClassOrder::Id, ClassOrder::Error, ClassOrder::Confusion})
        orders.at(size_t(by)) = orderClasses(ranked, by);
}

std::string IndexedMatrix::amountText(int64_t count) const
{
    const bool isGain = kind == Kind::Difference && count > 0;
    return (count < 0 ? "−" : isGain ? "+" : "") + counted(std::abs(count), unit, units);
}

} // namespace moduscope
