#include "model/eval/evaluation_json.h"

#include "model/eval/curves.h"
#include "model/eval/entities.h"

#include <cmath>

namespace moduscope {
namespace {

/// With the keys of `output_dict`.
OrderedJson reportJson(const std::vector<Report::Row>& classes,
                       const std::vector<Report::Row>& totals)
{
    OrderedJson json;
    for (const auto* rows : {&classes, &totals}) {
        for (const Report::Row& row : *rows) {
            json[row.name] = std::isnan(row.precision) ? OrderedJson(row.f1)
                                                       : OrderedJson{{"precision", row.precision},
                                                                     {"recall", row.recall},
                                                                     {"f1-score", row.f1},
                                                                     {"support", row.support}};
        }
    }
    return json;
}

Strings namesOf(const ConfusionMatrix& matrix)
{
    Strings names;
    for (size_t i = 0; i < matrix.size(); ++i)
        names.push_back(matrix.nameAt(i));
    return names;
}

OrderedJson rowsOf(const ConfusionMatrix& matrix)
{
    OrderedJson rows = OrderedJson::array();
    for (size_t row = 0; row < matrix.size(); ++row)
        rows.push_back(std::span(matrix.counts).subspan(row * matrix.size(), matrix.size()));
    return rows;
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
    const Report report(matrix);
    OrderedJson json = {{"samples", matrix.total()},
                        {"accuracy", matrix.accuracy()},
                        {"labels", matrix.labels},
                        {"names", namesOf(matrix)}};
    // An ordered object copies its values as it grows, and the matrix can be large.
    json.get_ref<OrderedJson::object_t&>().reserve(32);
    json["confusion"] = rowsOf(matrix);
    json["report"] = reportJson(report.classes, report.totals());
    json["device"] = evaluation.run.device.name;
    if (!evaluation.isImported) {
        json["precision"] = precisionName(evaluation.run.precision);
        json["plan"] = evaluation.usedPlan;
        json["reused"] = evaluation.usedCache;
    }
    json["seconds"] = evaluation.seconds;
    json["unit"] = unitName(evaluation.unit);
    json["partial"] = evaluation.isPartial();
    json["ignored"] = evaluation.ignored;
    json["unreadable"] = evaluation.unreadable;
    json["accuracy_interval"] = matrix.accuracyInterval();
    if (const std::optional<double> topFive = evaluation.topFiveAccuracy())
        json["top5_accuracy"] = *topFive;
    if (!evaluation.calibration.isEmpty())
        json["calibration"] = calibrationJson(evaluation.calibration);
    if (evaluation.unit == Unit::Token)
        json["truncated_words"] = evaluation.truncatedWords;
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
            json["false_positive_rate"].push_back(point.falsePositiveRate);
        }
    }
    return classes;
}

OrderedJson comparisonJson(const RunComparison& comparison)
{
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

} // namespace moduscope
