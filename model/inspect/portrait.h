#pragma once

#include "model/core/statistics.h"

namespace moduscope {

/// All that is drawn of one parameter or buffer. Its size does not depend on the tensor's.
struct Portrait {
    /// The tensor as a matrix, with a row for each index along axis 0 and the other axes in order.
    struct Matrix {
        int64_t rows = 0;
        int64_t columns = 0;

        explicit Matrix(const Shape& shape);
    };

    Tensor tensor;
    Statistics statistics;
    /// Counts of the finite values, in equal bins from their minimum to their maximum.
    std::vector<int64_t> histogram;

    Matrix matrix;
    /// The map has a cell for each block of this many rows and columns of the matrix.
    int64_t rowStep = 1;
    int64_t columnStep = 1;
    int64_t mapRows = 0;
    int64_t mapColumns = 0;
    /// Row by row, the value of each block that is farthest from 0. NaN is the farthest of all.
    std::vector<double> map;
    /// All the values of a convolution's kernel that reads three channels, as the first one of an
    /// image model does. Empty for any other tensor.
    std::vector<float> colourFilters;

    explicit Portrait(const Tensor& value, const Progress& progress = {});
};

/// The position in a tensor of an element with this row-major index.
Shape positionIn(const Shape& shape, int64_t index);

} // namespace moduscope
