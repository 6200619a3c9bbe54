#include "model/capture/mosaic.h"

#include "model/analysis/portrait.h"

#include <ATen/core/Tensor.h>
#include <c10/util/accumulate.h>

#include <cmath>

namespace moduscope {

Mosaic::Mosaic(const Tensor& tensor)
    : hasBatchAxis(tensor.shape().size() > 1)
{
    constexpr int64_t mostCells = 4'000'000;
    if (tensor.elementCount() == 0)
        return;
    const at::Tensor sample = hasBatchAxis ? tensor.torch().select(0, 0) : tensor.torch();
    const Shape sizes = sample.sizes().vec();
    isVector = sizes.size() < 2;
    tileColumns = sizes.empty() ? 1 : sizes.back();
    tileRows = isVector ? 1 : sizes[sizes.size() - 2];
    if (!isVector)
        leading.assign(sizes.begin(), sizes.end() - 2);

    const int64_t tileCells = tileRows * tileColumns;
    tiles = std::clamp<int64_t>(mostCells / tileCells, 1, c10::multiply_integers(leading));
    const double across = std::sqrt(1.5 * double(tiles * tileRows) / double(tileColumns));
    tilesAcross = std::clamp<int64_t>(std::llround(across), 1, tiles);
    gap = 1 + std::min(tileRows, tileColumns) / 20;
    values = Tensor(sample.reshape({-1, tileCells}).narrow(0, 0, tiles)).toFloats();
}

bool Mosaic::isComplete() const
{
    return values.empty() || tiles == c10::multiply_integers(leading);
}

int64_t Mosaic::rows() const
{
    return std::max<int64_t>(0, (tiles + tilesAcross - 1) / tilesAcross * (tileRows + gap) - gap);
}

int64_t Mosaic::columns() const
{
    return tilesAcross * (tileColumns + gap) - gap;
}

int64_t Mosaic::indexAt(int64_t row, int64_t column) const
{
    const int64_t y = row % (tileRows + gap);
    const int64_t x = column % (tileColumns + gap);
    const int64_t tile = row / (tileRows + gap) * tilesAcross + column / (tileColumns + gap);
    if (y >= tileRows || x >= tileColumns || tile >= tiles)
        return -1;
    return (tile * tileRows + y) * tileColumns + x;
}

Shape Mosaic::positionOf(int64_t index) const
{
    Shape sizes = leading;
    if (!isVector)
        sizes.push_back(tileRows);
    sizes.push_back(tileColumns);
    Shape position = positionIn(sizes, index);
    if (hasBatchAxis)
        position.insert(position.begin(), 0);
    return position;
}

} // namespace moduscope
