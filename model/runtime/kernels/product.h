#pragma once

#include "model/runtime/kernels/activation.h"

#include <span>

/// Matrix products of float32 on one thread.
namespace moduscope::ir {

/// Rows that lie `stride` numbers apart.
template <typename Number> struct Strided {
    Number* values;
    int64_t stride;
};

/// Of `left`, [rows, depth], and `right`, [depth, columns]. For any processor.
void multiply(int64_t rows, int64_t columns, int64_t depth, Strided<const float> left,
              Strided<const float> right, Strided<float> result);

/// A left-hand matrix that is read where it lies. Each row may be in several runs, as the patch of
/// an image under a convolution's kernel is.
struct Rows {
    Rows(Strided<const float> matrix, int64_t rows, int64_t depth);
    /// All at one place, for the caller to move.
    Rows(const float* start, int64_t rows, int64_t length);

    /// It has spare ones after `count`, as the kernel takes several rows at once.
    std::vector<const float*> starts;
    int64_t count;
    int64_t runLength;
    int64_t runs = 1;
    int64_t runStride = 0;
};

/// A layer's weights and bias in the order that the AVX2 kernel reads them.
class PackedWeights {
public:
    /// `weight` is [outputs, ...].
    static bool suits(const at::Tensor& weight);

    /// `weight` is [outputs, depth]. `bias` may be undefined.
    PackedWeights(const at::Tensor& weight, const at::Tensor& bias);

    /// Computes the rows from `first` to before `end`. `output` and `addend`, which may be null,
    /// point to the first.
    void fill(const Rows& rows, int64_t first, int64_t end, float* output, const float* addend,
              const Activation& activation) const;

private:
    /// [panels of outputs, depth, the panel's outputs].
    at::Tensor m_panels;
    at::Tensor m_bias;
    int64_t m_outputs;
};

} // namespace moduscope::ir
