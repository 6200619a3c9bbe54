#include "model/capture/mosaic.h"

#include "model/core/torch_types.h"
#include "model/inspect/portrait.h"

#include <ATen/core/Tensor.h>
#include <c10/util/accumulate.h>

#include <algorithm>
#include <cmath>
#include <span>

namespace moduscope {
namespace {

/// Leaves out the share `tail` of the finite values at each end.
Mosaic::Range rangeOf(std::span<const float> values, double tail = 0)
{
    std::vector<float> finite;
    std::ranges::copy_if(values, std::back_inserter(finite),
                         [](float value) { return std::isfinite(value); });
    if (finite.empty())
        return {};
    const auto skipped = int64_t(tail * double(finite.size()));
    if (skipped == 0)
        return {std::ranges::min(finite), std::ranges::max(finite)};
    const auto ranked = [&finite](int64_t rank) {
        std::ranges::nth_element(finite, finite.begin() + rank);
        return finite[rank];
    };
    return {ranked(skipped), ranked(std::ssize(finite) - 1 - skipped)};
}

Shape firstSample(size_t rank)
{
    Shape index(rank, Mosaic::all);
    if (rank > 1)
        index.front() = 0;
    return index;
}

} // namespace

Mosaic::Mosaic(const Tensor& whole)
    : Mosaic(whole, firstSample(whole.shape().size()))
{
}

Mosaic::Mosaic(Tensor whole, Shape index)
    : tensor(std::move(whole))
    , slice(std::move(index))
{
    constexpr int64_t mostCells = 4'000'000;
    if (tensor.elementCount() == 0)
        return;
    at::Tensor part = tensor.torch().is_sparse() ? packed(tensor.torch()) : tensor.torch();
    for (int64_t axis = std::ssize(slice) - 1; axis >= 0; --axis) {
        if (slice[axis] != all)
            part = part.select(axis, slice[axis]);
    }
    sizes = part.sizes().vec();
    isVector = sizes.size() < 2;
    if (!isVector)
        leading.assign(sizes.begin(), sizes.end() - 2);
    part = part.reshape({c10::multiply_integers(leading), -1, sizes.empty() ? 1 : sizes.back()});

    tileColumns = std::min(part.size(2), mostCells);
    tileRows = std::min(part.size(1), mostCells / tileColumns);
    const int64_t tileCells = tileRows * tileColumns;
    tiles = std::min(part.size(0), mostCells / tileCells);
    const double across = std::sqrt(1.5 * double(tiles * tileRows) / double(tileColumns));
    tilesAcross = std::clamp<int64_t>(std::llround(across), 1, tiles);
    gap = 1 + std::min(tileRows, tileColumns) / 20;
    values = Tensor(part.narrow(0, 0, tiles).narrow(1, 0, tileRows).narrow(2, 0, tileColumns))
                 .toFloats();

    range = rangeOf(values);
    bulk = rangeOf(values, 0.01);
    for (int64_t tile = 0; tile < tiles; ++tile)
        tileRanges.push_back(rangeOf(std::span(values).subspan(tile * tileCells, tileCells)));
}

bool Mosaic::isComplete() const
{
    return values.empty() || std::ssize(values) == c10::multiply_integers(sizes);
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
    // What is left out is always the end of the slice, so both count their values alike.
    const Shape inSlice = positionIn(sizes, index);
    Shape position = slice;
    auto next = inSlice.begin();
    for (int64_t& along : position)
        along = along == all ? *next++ : along;
    return position;
}

std::string Mosaic::describe(int64_t index) const
{
    const Shape position = positionOf(index);
    const Shape shape = tensor.shape();
    int64_t element = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis)
        element = element * shape[axis] + position[axis];
    return concat(shapeText(position), " = ", tensor.valueText(element));
}

} // namespace moduscope
