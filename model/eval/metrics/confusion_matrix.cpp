#include "model/eval/metrics/confusion_matrix.h"

#include <algorithm>

namespace moduscope {
namespace {

int64_t sumOf(std::span<const Confusion> cells)
{
    int64_t sum = 0;
    for (const Confusion& cell : cells)
        sum += cell.count;
    return sum;
}

std::pair<size_t, size_t> placeOf(const Confusion& cell)
{
    return {cell.row, cell.column};
}

} // namespace

void ConfusionMatrix::setCells(std::vector<Confusion> given)
{
    std::ranges::sort(given, {}, placeOf);
    cells.clear();
    for (const Confusion& cell : given) {
        if (!cells.empty() && placeOf(cells.back()) == placeOf(cell))
            cells.back().count += cell.count;
        else
            cells.push_back(cell);
    }
    std::erase_if(cells, [](const Confusion& cell) { return cell.count == 0; });
}

size_t ConfusionMatrix::indexOf(int64_t label) const
{
    return std::ranges::lower_bound(labels, label) - labels.begin();
}

std::span<const Confusion> ConfusionMatrix::cellsOf(size_t row) const
{
    return {std::ranges::lower_bound(cells, row, {}, &Confusion::row),
            std::ranges::upper_bound(cells, row, {}, &Confusion::row)};
}

int64_t ConfusionMatrix::at(size_t row, size_t column) const
{
    const std::pair place(row, column);
    const auto found = std::ranges::lower_bound(cells, place, {}, placeOf);
    return found != cells.end() && placeOf(*found) == place ? found->count : 0;
}

int64_t ConfusionMatrix::rowSum(size_t row) const
{
    return sumOf(cellsOf(row));
}

std::vector<int64_t> ConfusionMatrix::columnSums() const
{
    std::vector<int64_t> sums(size());
    for (const Confusion& cell : cells)
        sums[cell.column] += cell.count;
    return sums;
}

int64_t ConfusionMatrix::total() const
{
    return sumOf(cells);
}

int64_t ConfusionMatrix::correct() const
{
    int64_t sum = 0;
    for (const Confusion& cell : cells)
        sum += cell.row == cell.column ? cell.count : 0;
    return sum;
}

double ConfusionMatrix::accuracy() const
{
    return double(correct()) / double(std::max<int64_t>(1, total()));
}

std::string ConfusionMatrix::nameOf(int64_t label) const
{
    const auto found = std::ranges::find(labels, label);
    return found == labels.end() ? std::to_string(label) : nameAt(found - labels.begin());
}

std::string ConfusionMatrix::nameAt(size_t index) const
{
    return names.empty() ? std::to_string(labels[index]) : names[index];
}

std::vector<double> ConfusionMatrix::normalized(Normalization by) const
{
    const auto groupOf = [by](const Confusion& cell) {
        return by == Normalization::Rows   ? cell.row
            : by == Normalization::Columns ? cell.column
                                           : 0;
    };
    std::vector<int64_t> sums(size());
    for (const Confusion& cell : cells)
        sums[groupOf(cell)] += cell.count;
    std::vector<double> values;
    values.reserve(cells.size());
    for (const Confusion& cell : cells)
        values.push_back(double(cell.count)
                         / double(by == Normalization::None ? 1 : sums[groupOf(cell)]));
    return values;
}

} // namespace moduscope
