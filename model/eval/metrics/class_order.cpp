#include "model/eval/metrics/class_order.h"

#include "model/base/json.h"
#include "model/eval/metrics/assignment.h"

#include <ATen/core/Tensor.h>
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

/// Tags do not compete, so the matrix hardly shows their order. Each goes with the score that it
/// correlates with instead.
Reordering betterTagOrder(const Findings& findings)
{
    constexpr double leastCorrelation = 0.3;
    const Shape shape = {std::ssize(findings.samples), std::ssize(findings.classes)};
    const auto standardised = [&](auto member) {
        std::vector<float> values;
        values.reserve(findings.tags.size());
        for (const TagScore& tag : findings.tags)
            values.push_back(float(tag.*member));
        const at::Tensor all = Tensor::fromFloats(values, shape).torch();
        const at::Tensor centred = all.sub(all.mean(0));
        return centred.div(centred.square().sum(0).sqrt().clamp_min(1e-12));
    };
    const std::vector<float> correlations = Tensor(standardised(&TagScore::isTrue)
                                                       .t()
                                                       .mm(standardised(&TagScore::probability))
                                                       .clamp_min(0))
                                                .toFloats();
    const size_t size = findings.classes.size();
    // What chance gives to the best of so many scores, with a margin.
    const double needed =
        std::max(leastCorrelation, (3 + std::sqrt(2 * std::log(size))) / std::sqrt(shape[0]));
    ConfusionMatrix strong{findings.classes};
    for (size_t at = 0; at < correlations.size(); ++at) {
        if (correlations[at] > needed)
            strong.cells.push_back({at / size, at % size, std::lround(1000 * correlations[at])});
    }
    const std::vector<size_t> columns = bestAssignment(strong);
    Reordering order;
    for (const Chain& chain : chainsOf(columns)) {
        double before = 0;
        double after = 0;
        for (const size_t row : chain) {
            before += correlations[row * size + row];
            after += correlations[row * size + columns[row]];
        }
        for (const size_t row :
             after > 1.5 * before && after > needed * double(chain.size()) ? chain : Chain())
            order[findings.classes[row]] = findings.classes[columns[row]];
    }
    return order;
}

double microF1With(const Evaluation& run, const Reordering& order)
{
    const Findings& findings = *run.findings;
    double hits = 0;
    double all = 0;
    for (size_t at = 0; at < findings.tags.size(); ++at) {
        const TagScore& tag = findings.tags[at];
        const auto moved = order.find(tag.classId);
        const size_t other = moved == order.end()
            ? at
            : at - findings.indexOf(tag.classId) + findings.indexOf(moved->second);
        const int isPredicted = findings.tags[other].isPredicted(run.thresholds) ? 1 : 0;
        hits += isPredicted & tag.isTrue;
        all += isPredicted + tag.isTrue;
    }
    return 2 * hits / std::max(1.0, all);
}

bool haveOtherCounts(const Dataset& data, int64_t classes)
{
    return data.classOrder().classes != 0 && classes != 0 && data.classOrder().classes != classes;
}

/// `before` and `after` are the scores of the data's order and of `order`.
[[noreturn]] void askAboutOrder(const Dataset& data, int64_t classes, const Reordering& order,
                                double before, double after)
{
    const ClassOrderBasis& basis = data.classOrder();
    const bool countsDiffer = haveOtherCounts(data, classes);
    const auto percent = [](double share) {
        return concat(std::fixed, std::setprecision(1), 100 * share, '%');
    };
    std::string message = countsDiffer
        ? concat("the model has ", classes, " classes, but ",
                 basis.isGuessed
                     ? concat("the data has ", basis.classes,
                              data.hasTags() ? ", so it is unclear which is which"
                                             : ", so sorting its labels does not give their ids")
                     : concat("there are names for ", basis.classes,
                              ", so it is unclear which class has which"),
                 ". List all of the model's classes with --labels")
        : concat("the order of the classes was guessed, and scores ", percent(before),
                 " where another scores ", percent(after),
                 ". Give the model's order with --labels");
    // Data of another task has no order to offer.
    if (order.empty() && 3 * after <= 1)
        throw Error(message + ", map the labels with --label-map, or give the model a new head");

    const std::string map = labelMapOf(data, order);
    std::vector<Answer> answers = {
        {Answer::Setting::LabelMap, map, concat("Use the order that scores ", percent(after))}};
    if (!countsDiffer)
        answers.push_back(
            {Answer::Setting::LabelMap, labelMapOf(data, {}), "Keep the guessed order"});
    message += concat(", or take the order that scores ", percent(after), " with --label-map '",
                      map, '\'');
    throw Error(message, {}, std::move(answers));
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
    const bool countsDiffer = haveOtherCounts(data, classes);
    const Reordering order =
        countsDiffer || data.classOrder().isGuessed ? betterOrder(matrix) : Reordering();
    const auto shareWith = [&](const Reordering& own) {
        return double(hitsWith(matrix, own)) / double(matrix.total());
    };
    if (countsDiffer || !order.empty())
        askAboutOrder(data, classes, order, shareWith({}), shareWith(order));
}

void requireTagOrder(const Evaluation& run, const Dataset& data)
{
    const int64_t classes = std::ssize(data.tagsOf(0));
    if (haveOtherCounts(data, classes))
        askAboutOrder(data, classes, {}, 0, 0);
    if (const Reordering order =
            data.classOrder().isGuessed ? betterTagOrder(*run.findings) : Reordering();
        !order.empty())
        askAboutOrder(data, classes, order, microF1With(run, {}), microF1With(run, order));
}

} // namespace moduscope
