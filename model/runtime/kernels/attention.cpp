#include "model/runtime/kernels/layers.h"
#include "model/runtime/kernels/product.h"
#include "model/runtime/kernels/vectors.h"

#include <ATen/Parallel.h>
#include <ATen/ops/atleast_1d.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/where.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <unordered_map>

namespace moduscope::ir {
namespace {

template <typename Vector>
[[gnu::always_inline]] inline void softmaxBy(float* row, const float* offsets, int64_t length,
                                             float scale)
{
    constexpr int64_t width = floatsIn<Vector>;
    Vector values;
    Vector largest = Vector{} - INFINITY;
    for (int64_t at = 0; at < length; at += width) {
        Vector added;
        std::memcpy(&values, row + at, sizeof(Vector));
        std::memcpy(&added, offsets + at, sizeof(Vector));
        values = values * scale + added;
        largest = values > largest ? values : largest;
        std::memcpy(row + at, &values, sizeof(Vector));
    }
    float peak = std::numeric_limits<float>::lowest();
    for (int64_t i = 0; i < width; ++i)
        peak = std::max(peak, float(largest[i]));
    Vector sums{};
    for (int64_t at = 0; at < length; at += width) {
        std::memcpy(&values, row + at, sizeof(Vector));
        values -= peak;
        exponentiate(values);
        sums += values;
        std::memcpy(row + at, &values, sizeof(Vector));
    }
    float sum = 0;
    for (int64_t i = 0; i < width; ++i)
        sum += sums[i];
    const float factor = sum == 0 ? 0 : 1 / sum;
    for (int64_t at = 0; at < length; at += width) {
        std::memcpy(&values, row + at, sizeof(Vector));
        values *= factor;
        std::memcpy(row + at, &values, sizeof(Vector));
    }
}

/// The softmax of `scale * row + offsets`. A row that is all masked gives zeros, as in PyTorch.
FOR_EACH_PROCESSOR void softmax(float* row, const float* offsets, int64_t length, float scale)
{
    if (hasWideVectors())
        softmaxBy<WideVector>(row, offsets, length, scale);
    else
        softmaxBy<NarrowVector>(row, offsets, length, scale);
}

/// The arguments are those of `scaled_dot_product_attention`.
bool suits(const Stack& arguments)
{
    constexpr int64_t mostKeys = 2048;
    const auto isPlain = [&](const c10::IValue& value) {
        const at::Tensor& tensor = value.toTensor();
        return tensor.is_cpu() && tensor.scalar_type() == at::kFloat && tensor.dim() == 4
            && tensor.numel() > 0 && tensor.stride(3) == 1 && tensor.stride(2) >= tensor.size(3)
            && tensor.sizes().slice(0, 2) == arguments[0].toTensor().sizes().slice(0, 2);
    };
    if (at::get_num_threads() > 1
        || !std::all_of(arguments.begin(), arguments.begin() + 3, isPlain))
        return false;
    const at::Tensor& key = arguments[1].toTensor();
    return key.size(2) <= mostKeys && key.size(2) == arguments[2].toTensor().size(2)
        && key.size(3) == arguments[0].toTensor().size(3) && arguments[4].toDouble() == 0
        && !arguments[5].toBool();
}

/// What the mask adds to each score, with the rows filled up to `width` by minus infinity.
at::Tensor offsetsFor(const c10::IValue& mask, const at::Tensor& query, int64_t keys, int64_t width)
{
    at::Tensor offsets = mask.isNone() ? query.new_zeros({1}) : mask.toTensor();
    if (offsets.scalar_type() == at::kBool)
        offsets = at::where(offsets, 0.0, -INFINITY);
    std::vector<int64_t> shape = at::atleast_1d(offsets).sizes().vec();
    shape.back() = keys;
    return at::constant_pad_nd(offsets.to(at::kFloat).expand(shape), {0, width - keys}, -INFINITY)
        .contiguous()
        .expand({query.size(0), query.size(1), query.size(2), width});
}

/// How many keys, in whole vectors, it takes to have all that these rows of offsets let through.
int64_t reachOf(const float* offsets, int64_t rows, int64_t stride, int64_t width)
{
    int64_t reach = 1;
    for (int64_t row = rows - 1; row >= 0; --row) {
        int64_t end = width;
        while (end > reach && offsets[row * stride + end - 1] == -INFINITY)
            --end;
        reach = end;
    }
    return (reach + vectorLength - 1) / vectorLength * vectorLength;
}

at::Tensor attend(const Stack& arguments)
{
    constexpr int64_t rowsAtOnce = 48;
    const at::Tensor& query = arguments[0].toTensor();
    const at::Tensor& key = arguments[1].toTensor();
    const at::Tensor& value = arguments[2].toTensor();
    const int64_t heads = query.size(1);
    const int64_t queries = query.size(2);
    const int64_t depth = query.size(3);
    const int64_t keys = key.size(2);
    const int64_t width = (keys + vectorLength - 1) / vectorLength * vectorLength;
    const auto scale =
        float(arguments[6].toOptional<double>().value_or(1 / std::sqrt(double(depth))));
    const at::Tensor offsets = offsetsFor(arguments[3], query, keys, width);
    // The heads lie side by side, so that joining them afterwards copies nothing.
    at::Tensor output =
        query.new_empty({query.size(0), queries, heads, value.size(3)}).transpose(1, 2);

    std::vector<float> transposed(depth * width);
    std::vector<float> scores(rowsAtOnce * width);
    // By the first of the offsets, which heads mostly share.
    std::unordered_map<const float*, int64_t> reaches;
    for (int64_t pair = 0; pair < query.size(0) * heads; ++pair) {
        const auto rowOf = [&](const at::Tensor& tensor, int64_t row) {
            return tensor.data_ptr<float>() + pair / heads * tensor.stride(0)
                + pair % heads * tensor.stride(1) + row * tensor.stride(2);
        };
        for (int64_t row = 0; row < keys; ++row) {
            const float* source = rowOf(key, row);
            for (int64_t i = 0; i < depth; ++i)
                transposed[i * width + row] = source[i];
        }
        for (int64_t first = 0; first < queries; first += rowsAtOnce) {
            const int64_t rows = std::min(rowsAtOnce, queries - first);
            const float* offset = rowOf(offsets, first);
            int64_t& reach = reaches[offset];
            if (reach == 0)
                reach = reachOf(offset, rows, offsets.stride(2), width);
            multiply(rows, reach, depth, {rowOf(query, first), query.stride(2)},
                     {transposed.data(), width}, {scores.data(), width});
            for (int64_t row = 0; row < rows; ++row)
                softmax(&scores[row * width], offset + row * offsets.stride(2), reach, scale);
            multiply(rows, value.size(3), std::min(keys, reach), {scores.data(), width},
                     {rowOf(value, 0), value.stride(2)}, {rowOf(output, first), output.stride(2)});
        }
    }
    return output;
}

} // namespace

Kernel runAttention(Kernel plain)
{
    return [plain = std::move(plain)](Stack& stack) {
        if (suits(stack))
            stack = {attend(stack)};
        else
            plain(stack);
    };
}

} // namespace moduscope::ir
