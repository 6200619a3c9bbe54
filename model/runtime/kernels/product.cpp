#include "model/runtime/kernels/product.h"

#include "model/runtime/kernels/vectors.h"

#include <ATen/Parallel.h>
#include <ATen/Version.h>
#include <ATen/native/CPUBlas.h>
#include <ATen/ops/constant_pad_nd.h>

namespace moduscope::ir {
namespace {

// The sums of six rows and two vectors take 12 of the 16 registers.
constexpr int64_t rowsInRegisters = 6;
constexpr int64_t panelWidth = 2 * avx2Length;
/// So many rows stay in the second-level cache while all the weights pass by.
constexpr int64_t rowsInCache = 8 * rowsInRegisters;

struct Product {
    const Rows& left;
    /// The first panel of columns. The others follow at `panelStride`.
    Strided<const float> right;
    int64_t panelStride;
    int64_t columns;
    /// From the first row that is asked for.
    Strided<float> result;
    const float* bias = nullptr;
    /// Lies as the result does.
    const float* addend = nullptr;
    float least = -INFINITY;
};

/// The sums of six rows with one panel.
template <int64_t Vectors> class TileOfSums {
public:
    /// `bias` may be null.
    [[gnu::always_inline]] FOR_AVX2 TileOfSums(const float* const* rows, const float* bias)
    {
#pragma GCC unroll 6
        for (int64_t i = 0; i < rowsInRegisters; ++i) {
            m_rows[i] = rows[i];
#pragma GCC unroll 2
            for (int64_t j = 0; j < Vectors; ++j)
                m_sums[i][j] =
                    bias != nullptr ? reinterpret_cast<const Avx2Floats*>(bias)[j] : Avx2Floats{};
        }
    }

    /// Adds the products of each row's number `k` with these weights.
    [[gnu::always_inline]] FOR_AVX2 void add(int64_t k, const float* weights)
    {
#pragma GCC unroll 6
        for (int64_t i = 0; i < rowsInRegisters; ++i) {
#pragma GCC unroll 2
            for (int64_t j = 0; j < Vectors; ++j)
                m_sums[i][j] += m_rows[i][k] * reinterpret_cast<const Avx2Floats*>(weights)[j];
        }
    }

    [[gnu::always_inline]] FOR_AVX2 void store(Strided<float> result, const float* addend,
                                               int64_t rows, Avx2Floats least) const
    {
#pragma GCC unroll 6
        for (int64_t i = 0; i < rowsInRegisters; ++i) {
            if (i == rows)
                break;
#pragma GCC unroll 2
            for (int64_t j = 0; j < Vectors; ++j) {
                Avx2Floats sum = m_sums[i][j];
                if (addend != nullptr)
                    sum += reinterpret_cast<const Avx2Floats*>(addend + i * result.stride)[j];
                reinterpret_cast<Avx2Floats*>(result.values + i * result.stride)[j] =
                    sum < least ? least : sum;
            }
        }
    }

private:
    const float* m_rows[rowsInRegisters];
    Avx2Floats m_sums[rowsInRegisters][Vectors];
};

/// Meanwhile it asks the cache for the next panel, and during the last three for the next rows.
template <int64_t Vectors>
FOR_AVX2 void multiplyPanel(const Product& product, int64_t first, int64_t end, int64_t column)
{
    constexpr int64_t cacheLine = 16;
    const Rows& left = product.left;
    const int64_t panel = column / panelWidth;
    const int64_t panelsAfter = (product.columns - 1) / panelWidth - panel;
    const int64_t rowsAhead = panelsAfter < 3 ? rowsInCache + 2 * panelsAfter : 0;
    const int64_t rowsStep = panelsAfter < 3 ? cacheLine : 0;
    const float* firstWeights = product.right.values + panel * product.panelStride;
    const float* nextWeights = firstWeights + product.panelStride;
    const float* bias = product.bias != nullptr ? product.bias + column : nullptr;
    const int64_t step = product.right.stride;
    const int64_t stride = product.result.stride;
    const Avx2Floats least = Avx2Floats{} + product.least;
    for (int64_t row = first; row < end; row += rowsInRegisters) {
        const int64_t place = (row - first) * stride + column;
        float* result = product.result.values + place;
        const float* addend = product.addend != nullptr ? product.addend + place : nullptr;
        const float* nextRows = left.starts[std::min(left.count - 1, row + rowsAhead)];
#pragma GCC unroll 6
        for (int64_t i = 0; i < rowsInRegisters; ++i)
            __builtin_prefetch((addend != nullptr ? addend : result) + i * stride);
        TileOfSums<Vectors> tile(&left.starts[row], bias);
        const float* weights = firstWeights;
        for (int64_t run = 0; run < left.runs; ++run) {
            int64_t k = run * left.runStride;
            const int64_t last = k + left.runLength;
            for (; k + cacheLine / 2 <= last; k += cacheLine / 2, nextWeights += cacheLine) {
                __builtin_prefetch(nextWeights, 0, 2);
                __builtin_prefetch(nextRows, 0, 2);
                nextRows += rowsStep;
#pragma GCC unroll 8
                for (int64_t i = 0; i < cacheLine / 2; ++i, weights += step)
                    tile.add(k + i, weights);
            }
            for (; k < last; ++k, weights += step)
                tile.add(k, weights);
        }
        tile.store({result, stride}, addend, end - row, least);
    }
}

FOR_AVX2 void multiplyRows(const Product& product, int64_t first, int64_t end)
{
    int64_t column = 0;
    for (; column + panelWidth <= product.columns; column += panelWidth)
        multiplyPanel<2>(product, first, end, column);
    if (column < product.columns)
        multiplyPanel<1>(product, first, end, column);
}

} // namespace

bool usesAvx2Kernels()
{
    static const bool hasAvx2 = at::get_cpu_capability() == "AVX2";
    return hasAvx2 && at::get_num_threads() == 1;
}

void multiply(int64_t rows, int64_t columns, int64_t depth, Strided<const float> left,
              Strided<const float> right, Strided<float> result)
{
    if (usesAvx2Kernels() && columns % avx2Length == 0) {
        multiplyRows({Rows(left, rows, depth), right, panelWidth, columns, result}, 0, rows);
        return;
    }
    at::native::cpublas::brgemm(rows, columns, depth, left.stride, right.stride, result.stride,
                                /*add_C=*/false, left.values, right.values, result.values,
                                /*is_vnni=*/false);
}

Rows::Rows(Strided<const float> matrix, int64_t rows, int64_t depth)
    : Rows(matrix.values, rows, depth)
{
    for (int64_t row = 0; row < rows; ++row)
        starts[row] += row * matrix.stride;
}

Rows::Rows(const float* start, int64_t rows, int64_t length)
    : starts(rows + rowsInRegisters, start)
    , count(rows)
    , runLength(length)
{
}

bool PackedWeights::suits(const at::Tensor& weight)
{
    return usesAvx2Kernels() && weight.is_cpu() && weight.numel() > 0
        && weight.size(0) % avx2Length == 0;
}

PackedWeights::PackedWeights(const at::Tensor& weight, const at::Tensor& bias)
    : m_bias(bias.defined() ? bias.to(at::kFloat).expand({weight.size(0)}).contiguous() : bias)
    , m_outputs(weight.size(0))
{
    const at::Tensor whole =
        m_outputs % panelWidth == 0 ? weight : at::constant_pad_nd(weight, {0, 0, 0, avx2Length});
    m_panels = whole.to(at::kFloat).unflatten(0, {-1, panelWidth}).transpose(1, 2).contiguous();
}

void PackedWeights::fill(const Rows& rows, int64_t first, int64_t end, float* output,
                         const float* addend, const Activation& activation) const
{
    Product product{rows,
                    {m_panels.const_data_ptr<float>(), panelWidth},
                    m_panels.size(1) * panelWidth,
                    m_outputs,
                    {output, m_outputs},
                    m_bias.defined() ? m_bias.const_data_ptr<float>() : nullptr,
                    addend,
                    activation.least()};
    for (; first < end; first += rowsInCache) {
        const int64_t count = std::min(rowsInCache, end - first);
        multiplyRows(product, first, first + count);
        activation.applyTo({product.result.values, size_t(count * m_outputs)});
        product.result.values += count * m_outputs;
        if (addend != nullptr)
            product.addend += count * m_outputs;
    }
}

} // namespace moduscope::ir
