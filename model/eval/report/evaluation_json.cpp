#include "model/eval/report/evaluation_json.h"

#include "model/eval/metrics/curves.h"
#include "model/eval/tasks/tokens/entities.h"

#include <cmath>

namespace moduscope {
namespace {

/// With the keys of `output_dict`.
OrderedJson reportJson(const std::vector<Report::Row>& classes,
                       const std::vector<Report::Row>& totals)
{
    // Setting a key would compare it with all before it.
    OrderedJson::object_t members;
    members.reserve(classes.size() + totals.size());
    for (const auto* rows : {&classes, &totals}) {
        for (const Report::Row& row : *rows) {
            members.emplace_back(row.name,
                                 std::isnan(row.precision)
                                     ? OrderedJson(row.f1)
                                     : OrderedJson{{"precision", row.precision},
                                                   {"recall", row.recall},
                                                   {"f1-score", row.f1},
                                                   {"support", row.support}});
        }
    }
    return members;
}

Strings namesOf(const ConfusionMatrix& matrix)
{
    Strings names;
    for (size_t i = 0; i < matrix.size(); ++i)
        names.push_back(matrix.nameAt(i));
    return names;
}

/// The cells as a binary value, which writeJson() spells out. Its subtype is the matrix's size.
OrderedJson rowsOf(const ConfusionMatrix& matrix)
{
    const auto* bytes = reinterpret_cast<const uint8_t*>(matrix.cells.data());
    return OrderedJson::binary({bytes, bytes + std::span(matrix.cells).size_bytes()},
                               matrix.size());
}

void writeRows(const OrderedJson::binary_t& packed, std::ostream& stream)
{
    ConfusionMatrix matrix{.cells = std::vector<Confusion>(packed.size() / sizeof(Confusion))};
    std::ranges::copy(packed, reinterpret_cast<uint8_t*>(matrix.cells.data()));
    const size_t size = packed.subtype();
    std::string zeros;
    while (zeros.size() < 2 * size)
        zeros += "0,";
    stream << '[';
    for (size_t row = 0; row < size; ++row) {
        std::string text = row == 0 ? "[" : ",[";
        size_t column = 0;
        for (const Confusion& cell : matrix.cellsOf(row)) {
            text.append(zeros, 0, 2 * (cell.column - column)).append(std::to_string(cell.count)) +=
                ',';
            column = cell.column + 1;
        }
        text.append(zeros, 0, 2 * (size - column)).back() = ']';
        stream << text;
    }
    stream << ']';
}

OrderedJson preprocessingJson(const Preprocessing& steps)
{
    constexpr std::array sources = {"options", "file", "measured", "assumed"};
    return {{"mean", steps.meanOrZeros()},
            {"std", steps.deviationOrOnes()},
            {"from", sources.at(size_t(steps.source))},
            {"steps", steps.describe()}};
}

OrderedJson calibrationJson(const Calibration& calibration)
{
    OrderedJson bins = OrderedJson::array();
    for (const Calibration::Bin& bin : calibration.bins) {
        if (bin.count > 0)
            bins.push_back({{"confidence", bin.confidence()},
                            {"accuracy", bin.accuracy()},
                            {"count", bin.count}});
    }
    return {{"error", calibration.error()}, {"bins", bins}};
}

OrderedJson entitiesJson(const Entities& entities)
{
    return {{"f1", entities.microAverage.f1},
            {"report", reportJson(entities.types, entities.totals())},
            {"correct", entities.correct},
            {"wrong_type", entities.wrongType},
            {"wrong_boundary", entities.wrongBoundary},
            {"missed", entities.missed},
            {"spurious", entities.spurious},
            {"names", entities.matrix.names},
            {"confusion", rowsOf(entities.matrix)}};
}

} // namespace

OrderedJson evaluationJson(const Evaluation& evaluation)
{
    const ConfusionMatrix& matrix = evaluation.matrix;
    const Report report = evaluation.report();
    OrderedJson json = {{"samples", evaluation.count()},
                        {"accuracy", report.accuracy},
                        {"labels", matrix.labels},
                        {"names", namesOf(matrix)}};
    // An ordered object copies its values as it grows, and the report can be large.
    json.get_ref<OrderedJson::object_t&>().reserve(32);
    // The tokens of a book would fill a gigabyte with zeros.
    constexpr size_t mostTokens = 2000;
    json["confusion"] =
        evaluation.perplexity && matrix.size() > mostTokens ? OrderedJson() : rowsOf(matrix);
    json["report"] = reportJson(report.classes, report.totals());
    json["device"] = evaluation.run.device.name;
    if (!evaluation.isImported) {
        json["precision"] = precisionName(evaluation.run.precision);
        json["plan"] = evaluation.wasOptimised;
        json["reused"] = evaluation.usedCache;
        json["preprocessing"] =
            evaluation.preprocessing ? preprocessingJson(*evaluation.preprocessing) : OrderedJson();
        json["trained_on"] = evaluation.trainedOn;
    }
    json["seconds"] = evaluation.seconds;
    json["task"] = evaluation.task->name();
    json["unit"] = evaluation.task->unit();
    json["partial"] = evaluation.isPartial();
    json["ignored"] = evaluation.ignored;
    json["unreadable"] = evaluation.unreadable;
    if (!std::isnan(evaluation.accuracyInterval.first))
        json["accuracy_interval"] = evaluation.accuracyInterval;
    if (const auto figure = evaluation.task->leadingFigure(evaluation))
        json[figure->key] = figure->value;
    if (const std::optional<Perplexity>& perplexity = evaluation.perplexity) {
        json["perplexity"] = perplexity->value;
        json["perplexity_interval"] = perplexity->interval;
    }
    if (const std::optional<double> topFive = evaluation.topFiveAccuracy())
        json["top5_accuracy"] = *topFive;
    if (!evaluation.calibration.isEmpty())
        json["calibration"] = calibrationJson(evaluation.calibration);
    for (const auto& figure : evaluation.task->ownFigures(evaluation))
        std::visit([&](const auto& value) { json[figure.first] = value; }, figure.second);
    if (evaluation.entities)
        json["entities"] = entitiesJson(*evaluation.entities);
    return json;
}

OrderedJson curvesJson(const Evaluation& evaluation)
{
    OrderedJson classes = OrderedJson::array();
    for (const int64_t label : evaluation.matrix.labels) {
        const std::optional<Curves> curves = classCurves(evaluation, label);
        if (!curves)
            continue;
        OrderedJson& json =
            classes.emplace_back(OrderedJson{{"label", label},
                                             {"average_precision", curves->averagePrecision},
                                             {"roc_auc", curves->rocArea}});
        for (const Curves::Point& point : curves->points) {
            json["thresholds"].push_back(point.threshold);
            json["precision"].push_back(point.precision);
            json["recall"].push_back(point.recall);
            if (!std::isnan(curves->rocArea))
                json["false_positive_rate"].push_back(point.falsePositiveRate);
        }
    }
    return classes;
}

OrderedJson comparisonJson(const RunComparison& comparison)
{
    if (comparison.perplexity)
        return {{"fixed", comparison.fixedCount},
                {"broken", comparison.brokenCount},
                {"p_value", comparison.pValue}};
    OrderedJson changes = OrderedJson::array();
    for (const auto& [id, before, after] : comparison.classes)
        changes.push_back({{"label", id},
                           {"precision", after.precision - before.precision},
                           {"recall", after.recall - before.recall},
                           {"f1-score", after.f1 - before.f1}});
    return {
        {"fixed", comparison.fixedCount},
        {"broken", comparison.brokenCount},
        {"p_value", comparison.pValue},
        {"changes", changes},
        {"difference",
         {{"labels", comparison.difference.labels}, {"confusion", rowsOf(comparison.difference)}}}};
}

void writeJson(const OrderedJson& json, std::ostream& stream)
{
    if (json.is_binary()) {
        writeRows(json.get_binary(), stream);
    } else if (json.is_object() || (json.is_array() && !json.empty() && json.front().is_object())) {
        const char* separator = "";
        stream << (json.is_object() ? '{' : '[');
        for (const auto& item : json.items()) {
            stream << std::exchange(separator, ",");
            if (json.is_object())
                stream << jsonText(OrderedJson(item.key())) << ':';
            writeJson(item.value(), stream);
        }
        stream << (json.is_object() ? '}' : ']');
    } else {
        stream << jsonText(json);
    }
}

} // namespace moduscope
