#pragma once

#include "model/core/tensor.h"

namespace moduscope {

/// A slice of a tensor as a stack of equal 2-D tiles, laid out in a grid.
struct Mosaic {
    /// In an index, keeps a whole axis.
    static constexpr int64_t all = -1;
    /// Of finite values.
    struct Range {
        double low = 0;
        double high = 0;
    };

    Tensor tensor;
    /// For each axis of the tensor, a position or `all`.
    Shape slice;
    /// The sizes of the axes that the slice keeps.
    Shape sizes;
    /// The slice's axes, before the tile's own two, that the tiles count through.
    Shape leading;
    /// Fewer than the slice has if even one tile is too large to show whole.
    int64_t tileRows = 0;
    int64_t tileColumns = 0;
    /// Fewer than `leading` has if the tensor is too large to show whole.
    int64_t tiles = 0;
    int64_t tilesAcross = 1;
    /// The empty cells between tiles: enough to show when the grid is drawn small.
    int64_t gap = 1;
    /// The slice is a plain vector, such as logits: one tile of one row.
    bool isVector = false;
    /// Tile by tile, row by row.
    std::vector<float> values;
    Range range;
    /// From the 1st to the 99th percentile.
    Range bulk;
    std::vector<Range> tileRanges;

    Mosaic() = default;
    /// The first sample, taking axis 0 for the batch.
    explicit Mosaic(const Tensor& whole);
    Mosaic(Tensor whole, Shape index);

    bool isComplete() const;
    /// The whole grid, gaps included.
    int64_t rows() const;
    int64_t columns() const;
    /// The index into `values` of a cell of the grid; negative for an empty cell.
    int64_t indexAt(int64_t row, int64_t column) const;
    /// The position in the tensor of an index into `values`.
    Shape positionOf(int64_t index) const;
    /// "[0, 2, 5] = 0.25", in the tensor's own precision.
    std::string describe(int64_t index) const;
};

} // namespace moduscope
