#include "model/inspect/portrait.h"

#include "model/core/torch_types.h"

namespace moduscope {
namespace {

int64_t roundedUp(int64_t dividend, int64_t divisor)
{
    return (dividend + divisor - 1) / divisor;
}

} // namespace

Portrait::Matrix::Matrix(const Shape& shape)
    : rows(shape.empty() ? 1 : shape.front())
    , columns(shape.empty() ? 1 : c10::multiply_integers(shape.begin() + 1, shape.end()))
{
}

Portrait::Portrait(const Tensor& value, const Progress& progress)
    : tensor(value)
    , statistics(statisticsOf(value, progress))
    , matrix(value.shape())
{
    constexpr int64_t bins = 60;
    constexpr int64_t longestSide = 1024;
    if (value.elementCount() == 0)
        return;
    rowStep = roundedUp(matrix.rows, longestSide);
    columnStep = roundedUp(matrix.columns, longestSide);
    mapRows = roundedUp(matrix.rows, rowStep);
    mapColumns = roundedUp(matrix.columns, columnStep);
    map.resize(mapRows * mapColumns);

    constexpr int64_t mostFilterValues = 1 << 22;
    if (const Shape shape = value.shape(); shape.size() == 4 && shape[1] == 3
        && value.torch().is_floating_point() && value.elementCount() <= mostFilterValues)
        colourFilters = value.toFloats();

    // Halves, as the whole range of float64 values would overflow.
    const double low = statistics.finite ? statistics.finite->min / 2 : 0;
    const double width = statistics.finite ? statistics.finite->max / 2 - low : 0;
    histogram.resize(!statistics.finite ? 0 : width > 0 ? bins : 1);
    const int64_t valuesInRow = realCount(value.torch()) / matrix.rows;
    const int64_t valuesInCell = valuesInRow / matrix.columns * columnStep;
    int64_t row = 0;
    int64_t column = 0;
    forEachPiece(value.torch(), progress, [&](std::span<const double> piece) {
        for (const double number : piece) {
            if (std::isfinite(number) && !histogram.empty()) {
                const double bin = width > 0 ? (number / 2 - low) / width * bins : 0;
                ++histogram[size_t(std::clamp(bin, 0.0, double(histogram.size() - 1)))];
            }
            double& cell = map[row / rowStep * mapColumns + column / valuesInCell];
            if (std::isnan(number) || std::abs(number) > std::abs(cell))
                cell = number;
            if (++column == valuesInRow) {
                column = 0;
                ++row;
            }
        }
    });
}

Shape positionIn(const Shape& shape, int64_t index)
{
    Shape position(shape.size());
    for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis])
        position[axis] = index % shape[axis];
    return position;
}

} // namespace moduscope
