#include "model/eval/confusion_matrix.h"

#include "model/core/error.h"

#include <ATen/core/Tensor.h>
#include <ATen/ops/_unique.h>
#include <ATen/ops/cat.h>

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

std::vector<double> ConfusionMatrix::normalized(Normalization /*by*/) const
{
    std::vector<double> shares;
    shares.reserve(counts.size());
    for (size_t row = 0; row < size(); ++row) {
        const auto sum = double(std::max<int64_t>(1, rowSum(row)));
        for (size_t column = 0; column < size(); ++column)
            shares.push_back(double(at(row, column)) / sum);
    }
    return shares;
}

ConfusionMatrix countConfusions(const Tensor& truth, const Tensor& predicted,
                                const Strings& classNames)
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

    ConfusionMatrix matrix{.labels = toIntegers(present),
                           .counts = toIntegers(cells.bincount({}, size * size))};
    for (size_t i = 0; i < matrix.size() && !classNames.empty(); ++i) {
        const int64_t id = matrix.labels[i];
        matrix.names.push_back(id < std::ssize(classNames) ? classNames[id] : std::to_string(id));
    }
    return matrix;
}

} // namespace moduscope
