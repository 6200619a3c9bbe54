#include "model/eval/report.h"

#include <algorithm>
#include <array>
#include <iomanip>

namespace moduscope {
namespace {

double ratio(int64_t part, int64_t whole)
{
    return whole == 0 ? 0 : double(part) / double(whole);
}

Report::Row averageOf(const std::vector<Report::Row>& rows, std::string name, bool weighted)
{
    Report::Row sum{std::move(name)};
    double weights = 0;
    for (const Report::Row& row : rows) {
        const double weight = weighted ? double(row.support) : 1;
        sum.precision += row.precision * weight;
        sum.recall += row.recall * weight;
        sum.f1 += row.f1 * weight;
        sum.support += row.support;
        weights += weight;
    }
    for (double* value : {&sum.precision, &sum.recall, &sum.f1})
        *value /= std::max(weights, 1.0);
    return sum;
}

/// Python pads by characters, not by bytes.
size_t characterCount(std::string_view utf8)
{
    return std::ranges::count_if(utf8, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

std::string fourDigits(double value)
{
    return concat(std::fixed, std::setprecision(4), value);
}

} // namespace

Report::Report(const ConfusionMatrix& matrix)
    : accuracy(matrix.accuracy())
{
    std::vector<int64_t> predicted(matrix.size());
    for (size_t cell = 0; cell < matrix.counts.size(); ++cell)
        predicted[cell % matrix.size()] += matrix.counts[cell];
    for (size_t i = 0; i < matrix.size(); ++i) {
        const int64_t hits = matrix.at(i, i);
        const int64_t support = matrix.rowSum(i);
        classes.push_back({matrix.names.empty()
                               ? matrix.nameAt(i)
                               : concat(matrix.names[i], " (label id: ", matrix.labels[i], ')'),
                           ratio(hits, predicted[i]), ratio(hits, support),
                           ratio(2 * hits, predicted[i] + support), support});
    }
    macroAverage = averageOf(classes, macroAverage.name, false);
    weightedAverage = averageOf(classes, weightedAverage.name, true);
}

std::string Report::text() const
{
    size_t width = weightedAverage.name.size();
    for (const Row& row : classes)
        width = std::max(width, characterCount(row.name));

    const auto line = [&](const std::string& name, const std::array<std::string, 4>& cells) {
        std::string result = concat(std::string(width - characterCount(name), ' '), name, ' ');
        for (const std::string& cell : cells)
            result += concat(' ', std::setw(9), cell);
        return result + '\n';
    };
    const auto lineOf = [&](const Row& row) {
        return line(row.name,
                    {fourDigits(row.precision), fourDigits(row.recall), fourDigits(row.f1),
                     std::to_string(row.support)});
    };

    std::string result = line("", {"precision", "recall", "f1-score", "support"}) + '\n';
    for (const Row& row : classes)
        result += lineOf(row);
    return concat(
        result, '\n',
        line("accuracy", {"", "", fourDigits(accuracy), std::to_string(macroAverage.support)}),
        lineOf(macroAverage), lineOf(weightedAverage));
}

} // namespace moduscope
