#include "model/eval/metrics/class_order.h"

#include "model/base/json.h"
#include "model/eval/metrics/assignment.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <numeric>

namespace moduscope {
namespace {

/// The rows of one cycle or chain of changes, which can be made without any other.
using Chain = std::vector<size_t>;

std::vector<Chain> chainsOf(const std::vector<size_t>& columns)
{
    std::vector<Chain> chains;
    std::vector<bool> isDone(columns.size());
    for (size_t start = 0; start < columns.size(); ++start) {
        Chain chain;
        for (size_t row = start; !isDone[row] && columns[row] != row; row = columns[row]) {
            isDone[row] = true;
            chain.push_back(row);
        }
        if (!chain.empty())
            chains.push_back(std::move(chain));
    }
    return chains;
}

int64_t hitsWith(const ConfusionMatrix& matrix, const Reordering& order)
{
    int64_t hits = 0;
    for (const Confusion& cell : matrix.cells) {
        const auto moved = order.find(matrix.labels[cell.row]);
        const int64_t id = moved == order.end() ? matrix.labels[cell.row] : moved->second;
        hits += id == matrix.labels[cell.column] ? cell.count : 0;
    }
    return hits;
}

/// Every label with its id, so that nothing is left to guess.
std::string labelMapOf(const Dataset& data, const Reordering& order)
{
    OrderedJson::object_t map;
    for (const auto& [label, count, id] : data.mapping()) {
        const auto moved = order.find(id.value_or(ignoredLabel));
        if (id)
            map.emplace_back(label, moved == order.end() ? *id : moved->second);
    }
    // With no apostrophe in it, a shell takes it between two.
    return join(split(jsonText(OrderedJson(std::move(map))), '\''), "\\u0027");
}

} // namespace

double surprise(double hits, double trials, double chance)
{
    if (!(hits > trials * chance))
        return 0;
    const auto term = [](double count, double expected) {
        return count > 0 ? count * std::log(count / expected) : 0;
    };
    return term(hits, trials * chance) + term(trials - hits, trials * (1 - chance));
}

Reordering betterOrder(const ConfusionMatrix& matrix)
{
    const std::vector<size_t> columns = bestAssignment(matrix);
    const std::vector<int64_t> columnSums = matrix.columnSums();
    const auto total = double(matrix.total());
    double best = 0;
    for (size_t row = 0; row < matrix.size(); ++row)
        best += double(matrix.at(row, columns[row]));

    Reordering order;
    for (const Chain& chain : chainsOf(columns)) {
        double samples = 0;
        double before = 0;
        double after = 0;
        double byChance = 0;
        for (const size_t row : chain) {
            samples += double(matrix.rowSum(row));
            before += double(matrix.at(row, row));
            after += double(matrix.at(row, columns[row]));
            byChance += double(matrix.rowSum(row)) * double(columnSums[columns[row]]) / total;
        }
        // A model that names one class for everything also gains, but no more than chance gives.
        const bool isFarHigher = after >= 2 * before && after >= 1.5 * byChance
            && (2 * after >= samples || 10 * (after - before) >= total);
        // At the 5% level, among all chains of this length.
        const auto length = double(chain.size());
        const double needed =
            length * std::log(double(matrix.size())) - std::log(length) + std::log(20);
        // A perfect order needs no such proof, unless it only excuses a few stray predictions of
        // classes that the data lacks.
        const bool isPerfect = best == total
            && (4 * matrix.correct() <= 3 * matrix.total()
                || std::ranges::all_of(chain, [&](size_t row) { return matrix.rowSum(row) > 0; }));
        if (!isFarHigher || (!isPerfect && surprise(after, samples, byChance / samples) < needed))
            continue;
        for (const size_t row : chain)
            order[matrix.labels[row]] = matrix.labels[columns[row]];
    }
    return order;
}

void requireClassOrder(const ConfusionMatrix& matrix, const Dataset& data, int64_t classes)
{
    const ClassOrderBasis& basis = data.classOrder();
    const bool countsDiffer = basis.classes != 0 && classes != 0 && basis.classes != classes;
    const Reordering order = countsDiffer || basis.isGuessed ? betterOrder(matrix) : Reordering();
    if (!countsDiffer && order.empty())
        return;

    const auto percent = [&](int64_t hits) {
        return concat(std::fixed, std::setprecision(1), 100 * double(hits) / double(matrix.total()),
                      '%');
    };
    const int64_t hits = hitsWith(matrix, order);
    std::string message = countsDiffer
        ? concat("the model has ", classes, " classes, but ",
                 basis.isGuessed ? concat("the data has ", basis.classes,
                                          ", so sorting its labels does not give their ids")
                                 : concat("there are names for ", basis.classes,
                                          ", so it is unclear which class has which"),
                 ". List all of the model's classes with --labels")
        : concat("the order of the classes was guessed, and scores ", percent(matrix.correct()),
                 " where another scores ", percent(hits), ". Give the model's order with --labels");
    // Data of another task has no order to offer.
    if (order.empty() && 3 * hits <= matrix.total())
        throw Error(message + ", map the labels with --label-map, or give the model a new head");

    const std::string map = labelMapOf(data, order);
    std::vector<Answer> answers = {
        {Answer::Setting::LabelMap, map, concat("Use the order that scores ", percent(hits))}};
    if (!countsDiffer)
        answers.push_back(
            {Answer::Setting::LabelMap, labelMapOf(data, {}), "Keep the guessed order"});
    message +=
        concat(", or take the order that scores ", percent(hits), " with --label-map '", map, '\'');
    throw Error(message, {}, std::move(answers));
}

} // namespace moduscope
