#include "model/eval/confusion_matrix.h"

#include "model/core/error.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/_unique.h>
#include <ATen/ops/cat.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace moduscope {
namespace {

std::vector<int64_t> toIntegers(const at::Tensor& tensor)
{
    const at::Tensor values = tensor.cpu().contiguous();
    return {values.const_data_ptr<int64_t>(), values.const_data_ptr<int64_t>() + values.numel()};
}

} // namespace

int64_t ConfusionMatrix::rowSum(size_t row) const
{
    const auto first = counts.begin() + std::ptrdiff_t(row * size());
    return std::reduce(first, first + std::ssize(labels));
}

int64_t ConfusionMatrix::total() const
{
    return std::reduce(counts.begin(), counts.end());
}

int64_t ConfusionMatrix::correct() const
{
    int64_t sum = 0;
    for (size_t i = 0; i < size(); ++i)
        sum += at(i, i);
    return sum;
}

double ConfusionMatrix::accuracy() const
{
    return double(correct()) / double(std::max<int64_t>(1, total()));
}

std::string ConfusionMatrix::nameAt(size_t index) const
{
    return names.empty() ? std::to_string(labels[index]) : names[index];
}

std::vector<int64_t> ConfusionMatrix::columnSums() const
{
    std::vector<int64_t> sums(size());
    for (size_t row = 0; row < size(); ++row) {
        for (size_t column = 0; column < size(); ++column)
            sums[column] += at(row, column);
    }
    return sums;
}

std::vector<double> ConfusionMatrix::normalized(Normalization by) const
{
    std::vector<int64_t> divisors = by == Normalization::Columns
        ? columnSums()
        : std::vector<int64_t>(size(), by == Normalization::Total ? total() : 1);
    std::vector<double> shares;
    shares.reserve(counts.size());
    for (size_t row = 0; row < size(); ++row) {
        if (by == Normalization::Rows)
            std::ranges::fill(divisors, rowSum(row));
        for (size_t column = 0; column < size(); ++column)
            shares.push_back(
                at(row, column) == 0 ? 0 : double(at(row, column)) / double(divisors[column]));
    }
    return shares;
}

std::pair<double, double> ConfusionMatrix::accuracyInterval() const
{
    constexpr double z = 1.959963984540054; // the normal distribution's 97.5% quantile
    const auto count = double(std::max<int64_t>(1, total()));
    const double share = double(correct()) / count;
    const double pull = z * z / count;
    const double centre = (share + pull / 2) / (1 + pull);
    const double reach = std::sqrt(pull * (share * (1 - share) + pull / 4)) / (1 + pull);
    return {std::max(0.0, centre - reach), std::min(1.0, centre + reach)};
}

ConfusionMatrix countConfusions(const Tensor& truth, const Tensor& predicted,
                                const Strings& classNames, const Tensor& weights)
{
    constexpr int64_t maxClasses = 25'000; // 5 GB of counts
    const int64_t samples = truth.elementCount();
    const auto [present, index] = at::_unique(at::cat({truth.torch(), predicted.torch()}),
                                              /*sorted=*/true, /*return_inverse=*/true);
    const int64_t size = present.numel();
    if (size > maxClasses)
        fail(groupedDigits(size), " classes occur, and a matrix can have ",
             groupedDigits(maxClasses));
    const at::Tensor cells =
        index.narrow(0, 0, samples).mul(size).add(index.narrow(0, samples, samples));

    const at::Tensor counts =
        cells.new_zeros({size * size})
            .index_add_(0, cells, weights.defined() ? weights.torch() : cells.new_ones({samples}));
    ConfusionMatrix matrix{.labels = toIntegers(present), .counts = toIntegers(counts)};
    for (size_t i = 0; i < matrix.size() && !classNames.empty(); ++i) {
        const int64_t id = matrix.labels[i];
        matrix.names.push_back(id >= 0 && id < std::ssize(classNames) ? classNames[id]
                                                                      : std::to_string(id));
    }
    return matrix;
}

} // namespace moduscope
