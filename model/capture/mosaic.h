#pragma once

#include "model/core/tensor.h"

namespace moduscope {

/// The first sample of a tensor as a stack of equal 2-D tiles, laid out in a grid.
struct Mosaic {
    /// The sample's axes, before the tile's own two, that the tiles count through.
    Shape leading;
    int64_t tileRows = 0;
    int64_t tileColumns = 0;
    /// Fewer than `leading` has if the tensor is too large to show whole.
    int64_t tiles = 0;
    int64_t tilesAcross = 1;
    /// The empty cells between tiles: enough to show when the grid is drawn small.
    int64_t gap = 1;
    /// The sample is a plain vector, such as logits: one tile of one row.
    bool isVector = false;
    /// Axis 0 was taken for the batch.
    bool hasBatchAxis = false;
    /// Tile by tile, row by row.
    std::vector<float> values;

    Mosaic() = default;
    explicit Mosaic(const Tensor& tensor);

    bool isComplete() const;
    /// The whole grid, gaps included.
    int64_t rows() const;
    int64_t columns() const;
    /// The index into `values` of a cell of the grid; negative for an empty cell.
    int64_t indexAt(int64_t row, int64_t column) const;
    /// The position in the tensor of an index into `values`.
    Shape positionOf(int64_t index) const;
};

} // namespace moduscope
