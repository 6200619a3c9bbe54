#pragma once

#include "model/eval/evaluation.h"
#include "model/eval/metrics/report.h"

/// The figures of the review page, as markup.
namespace moduscope::html {

/// A table, or for many classes a picture and a table of those that are confused most.
std::string matrixFigure(const ConfusionMatrix& matrix);
std::string reportTable(const std::vector<Report::Row>& classes,
                        const std::vector<Report::Row>& totals,
                        const std::vector<Report::Column>& columns = {});
std::string calibrationFigure(const Calibration& calibration);

} // namespace moduscope::html
