#pragma once

#include "model/data/dataset.h"
#include "model/eval/evaluation.h"

#include <ostream>

namespace moduscope {

/// With the classes' names along both edges.
void writeMatrixCsv(const ConfusionMatrix& matrix, Normalization normalization,
                    std::ostream& stream);

enum class ReportFormat { Text, Json, Csv };

/// By the extension: .txt, .json or .csv. Throws Error for another.
ReportFormat reportFormatOf(const std::filesystem::path& path);
/// The report, and that of the entities if there are any.
void writeReport(const Evaluation& evaluation, ReportFormat format, std::ostream& stream);

/// Where a prediction comes from: its file, or its line and word. `data` is null for imported ones.
std::string sourceOf(const Evaluation& evaluation, size_t prediction, const Dataset* data);

/// Writes the columns index, true, predicted, confidence and source, for pixels their number, and
/// then true_probability, true_name and predicted_name. For tags and boxes, see writeFindings().
void writePredictions(const Evaluation& evaluation, const Dataset* data, std::ostream& stream);

} // namespace moduscope
