#include "model/eval/metrics/report.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <iomanip>
#include <numeric>
#include <span>

namespace moduscope {
namespace {

double ratio(int64_t part, int64_t whole)
{
    return whole == 0 ? 0 : double(part) / double(whole);
}

/// Adds in NumPy's order. Averages of small counts often lie on a rounding tie of the fourth
/// digit, where the last bit decides what is printed.
double pairwiseSum(std::span<const double> values)
{
    constexpr size_t lanes = 8;
    constexpr size_t block = 128;
    if (values.size() > block) {
        const size_t half = values.size() / 2 / lanes * lanes;
        return pairwiseSum(values.first(half)) + pairwiseSum(values.subspan(half));
    }
    const size_t unrolled = values.size() / lanes * lanes;
    std::array<double, lanes> sums{};
    for (size_t i = 0; i < unrolled; ++i)
        sums[i % lanes] += values[i];
    for (size_t width = lanes / 2; width > 0; width /= 2) {
        for (size_t i = 0; i < width; ++i)
            sums[i] = sums[2 * i] + sums[2 * i + 1];
    }
    return std::accumulate(values.begin() + std::ptrdiff_t(unrolled), values.end(), sums[0]);
}

Report::Row averageOf(const std::vector<Report::Row>& rows, std::string name, bool weighted)
{
    Report::Row average{std::move(name)};
    for (const Report::Row& row : rows)
        average.support += row.support;
    const int64_t weights = weighted ? average.support : std::ssize(rows);
    for (const auto figure : {&Report::Row::precision, &Report::Row::recall, &Report::Row::f1}) {
        std::vector<double> terms;
        terms.reserve(rows.size());
        for (const Report::Row& row : rows)
            terms.push_back(row.*figure * (weighted ? double(row.support) : 1));
        average.*figure = pairwiseSum(terms) / double(std::max<int64_t>(weights, 1));
    }
    return average;
}

/// Python pads by characters, not by bytes.
size_t characterCount(std::string_view utf8)
{
    return std::ranges::count_if(utf8, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

} // namespace

Report::Row Report::Row::of(std::string name, int64_t hits, int64_t predicted, int64_t support)
{
    return {std::move(name), ratio(hits, predicted), ratio(hits, support),
            ratio(2 * hits, predicted + support), support};
}

Report::Row macroAverageOf(const std::vector<Report::Row>& rows)
{
    return averageOf(rows, "macro avg", false);
}

Report::Row weightedAverageOf(const std::vector<Report::Row>& rows)
{
    return averageOf(rows, "weighted avg", true);
}

Report::Report(const ConfusionMatrix& matrix)
    : accuracy(matrix.accuracy())
{
    const std::vector<int64_t> predicted = matrix.columnSums();
    for (size_t i = 0; i < matrix.size(); ++i) {
        classes.push_back(Row::of(
            matrix.names.empty() ? matrix.nameAt(i)
                                 : concat(matrix.names[i], " (label id: ", matrix.labels[i], ')'),
            matrix.at(i, i), predicted[i], matrix.rowSum(i)));
    }
    macroAverage = macroAverageOf(classes);
    weightedAverage = weightedAverageOf(classes);
}

Report::Report(std::vector<Row> rows, double ownAccuracy, const Row& microAverage)
    : classes(std::move(rows))
    , accuracy(ownAccuracy)
    , macroAverage(macroAverageOf(classes))
    , weightedAverage(weightedAverageOf(classes))
    , ownTotals{microAverage, macroAverage, weightedAverage}
{
}

std::string Report::Column::textAt(size_t row) const
{
    return isCount ? concat(int64_t(values[row])) : fourDigits(values[row]);
}

double Report::meanIou() const
{
    double sum = 0;
    for (const Row& row : classes)
        sum += row.iou();
    return sum / double(classes.size());
}

std::vector<Report::Row> Report::totals() const
{
    if (!ownTotals.empty())
        return ownTotals;
    return {{"accuracy", NAN, NAN, accuracy, macroAverage.support}, macroAverage, weightedAverage};
}

std::string Report::text() const
{
    // Where nothing at all is right, scikit-learn's counts become floats.
    return reportText(classes, totals(), accuracy == 0 && ownTotals.empty() ? ".0" : "");
}

std::string Report::columnsText() const
{
    std::string text;
    for (size_t line = 0; !columns.empty() && line <= classes.size(); ++line) {
        text += '\n';
        for (const Column& column : columns)
            text += concat(std::setw(std::max(8, int(column.title.size()) + 2)),
                           line == 0 ? column.title : column.textAt(line - 1));
        text += line == 0 ? "" : "  " + classes[line - 1].name;
    }
    return text.empty() ? text : text + '\n';
}

std::string fourDigits(double value)
{
    return std::isnan(value) ? "" : concat(std::fixed, std::setprecision(4), value);
}

std::string reportText(const std::vector<Report::Row>& classes,
                       const std::vector<Report::Row>& totals, std::string_view afterSupport)
{
    size_t width = 0;
    for (const auto* rows : {&classes, &totals}) {
        for (const Report::Row& row : *rows)
            width = std::max(width, characterCount(row.name));
    }
    const auto line = [&](const std::string& name, const std::array<std::string, 4>& cells) {
        std::string result = concat(std::string(width - characterCount(name), ' '), name, ' ');
        for (const std::string& cell : cells)
            result += concat(' ', std::setw(9), cell);
        return result + '\n';
    };
    std::string result = line("", {"precision", "recall", "f1-score", "support"});
    for (const auto* rows : {&classes, &totals}) {
        result += '\n';
        for (const Report::Row& row : *rows)
            result += line(row.name,
                           {fourDigits(row.precision), fourDigits(row.recall), fourDigits(row.f1),
                            concat(row.support, afterSupport)});
    }
    return result;
}

} // namespace moduscope
