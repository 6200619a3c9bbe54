#include "model/eval/report/page_figures.h"

#include "model/eval/metrics/matrix_views.h"
#include "model/eval/report/html.h"

#include <algorithm>
#include <cmath>
#include <iomanip>

namespace moduscope::html {
namespace {

constexpr size_t widestTable = 30;

/// Viridis, from five of its colours.
std::array<int, 3> colourOf(double fraction)
{
    constexpr std::array<std::array<int, 3>, 5> stops = {
        {{68, 1, 84}, {59, 82, 139}, {33, 145, 140}, {94, 201, 98}, {253, 231, 37}}};
    const double place = std::clamp(fraction, 0.0, 1.0) * 4;
    const size_t low = std::min<size_t>(3, size_t(place));
    std::array<int, 3> colour{};
    for (size_t i = 0; i < 3; ++i)
        colour[i] =
            int(std::lround(std::lerp(stops[low][i], stops[low + 1][i], place - double(low))));
    return colour;
}

std::string matrixTable(const ConfusionMatrix& matrix, const std::vector<size_t>& classes)
{
    std::string text = "<table class=\"matrix\"><tr><th>True \\ Predicted</th>";
    for (const size_t column : classes)
        text += element("th", element("span", escaped(matrix.nameAt(column))));
    for (const size_t line : classes) {
        text += "</tr><tr>" + element("th", escaped(matrix.nameAt(line)));
        for (const size_t column : classes) {
            const double fraction =
                double(matrix.at(line, column)) / double(std::max<int64_t>(1, matrix.rowSum(line)));
            const auto [red, green, blue] = colourOf(fraction);
            text += concat("<td style=\"background:rgb(", red, ',', green, ',', blue, ");color:",
                           fraction > 0.6     ? "#000"
                               : fraction > 0 ? "#fff"
                                              : "#a8a",
                           "\" title=\"",
                           escaped(concat(matrix.nameAt(line), " → ", matrix.nameAt(column))), ": ",
                           std::fixed, std::setprecision(1), 100 * fraction, "% of the row\">",
                           matrix.at(line, column), "</td>");
        }
    }
    return text + "</tr></table>\n";
}

/// A pixel for each cell, or for the fullest of a block of cells.
Image matrixPicture(const ConfusionMatrix& matrix)
{
    const std::vector<double> fractions = matrix.normalized();
    constexpr size_t largestSide = 1000;
    const size_t step = (matrix.size() + largestSide - 1) / largestSide;
    const size_t side = (matrix.size() + step - 1) / step;
    std::vector<double> blocks(side * side);
    for (size_t i = 0; i < fractions.size(); ++i) {
        double& block = blocks[matrix.cells[i].row / step * side + matrix.cells[i].column / step];
        block = std::max(block, fractions[i]);
    }
    Image image{int64_t(side), int64_t(side), 3};
    for (size_t i = 0; i < blocks.size(); ++i)
        std::ranges::copy(colourOf(std::sqrt(blocks[i])), &image.pixels[3 * i]);
    return image;
}

} // namespace

std::string matrixFigure(const ConfusionMatrix& matrix)
{
    const std::string legend = "Rows are true classes and columns predicted ones. The colour goes "
                               "from purple to yellow with the cell's share of its row";
    if (matrix.size() <= widestTable)
        return element("p", legend + '.')
            + matrixTable(matrix, orderClasses(matrix, ClassOrder::Id));

    std::vector<size_t> worst;
    for (const Confusion& cell : worstConfusions(matrix, 4 * widestTable)) {
        for (const size_t index : {cell.row, cell.column}) {
            if (worst.size() < widestTable && std::ranges::count(worst, index) == 0)
                worst.push_back(index);
        }
    }
    const std::string whole = element("p", legend + ", on a square-root scale.")
        + picture(matrixPicture(matrix), "The confusion matrix", "whole");
    return worst.empty()
        ? whole
        : whole + element("h3", "The classes that are confused most") + matrixTable(matrix, worst);
}

std::string reportTable(const std::vector<Report::Row>& classes,
                        const std::vector<Report::Row>& totals,
                        const std::vector<Report::Column>& columns)
{
    Strings header = {"", "Precision", "Recall", "F1", "Support"};
    std::ranges::transform(columns, std::back_inserter(header), &Report::Column::title);
    std::string text = row(header, true);
    for (const auto* rows : {&totals, &classes}) {
        for (const Report::Row& line : *rows) {
            Strings cells = {line.name, fourDigits(line.precision), fourDigits(line.recall),
                             fourDigits(line.f1), groupedDigits(line.support)};
            for (const Report::Column& column : columns)
                cells.push_back(rows == &classes ? column.textAt(&line - classes.data()) : "");
            text += row(cells);
        }
    }
    return element("table", text);
}

std::string calibrationFigure(const Calibration& calibration)
{
    std::string points;
    std::string dots;
    for (const Calibration::Bin& bin : calibration.bins) {
        if (bin.count == 0)
            continue;
        const double x = 100 * bin.confidence();
        const double y = 100 - 100 * bin.accuracy();
        points += concat(x, ',', y, ' ');
        dots += concat("<circle r=\"1.4\" cx=\"", x, "\" cy=\"", y, "\"><title>",
                       groupedDigits(bin.hits), " of ", groupedDigits(bin.count),
                       " right</title></circle>");
    }
    return concat(
        element("p",
                concat("The expected calibration error is ", fourDigits(calibration.error()),
                       ". Points below the dashed line are overconfident.")),
        R"(<svg viewBox="-14 -4 120 118" width="340" role="img" aria-label="Calibration">)"
        R"(<path d="M0 0V100H100"/><path d="M0 100L100 0" stroke-dasharray="2"/><polyline points=")",
        points, "\"/>", dots,
        R"svg(<text x="-4" y="106">0</text><text x="100" y="106">1</text><text x="-4" y="2">1</text>)svg"
        R"svg(<text x="50" y="109">Confidence</text><text transform="rotate(-90)" x="-50" y="-6">Accuracy</text></svg>)svg");
}

} // namespace moduscope::html
