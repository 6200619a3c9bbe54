#pragma once

#include "model/eval/metrics/confusion_matrix.h"

namespace moduscope {

/// scikit-learn's `classification_report`, with 0 where a ratio is undefined.
struct Report {
    struct Row {
        /// "<name> (label id: <id>)", or the id alone for classes without names.
        std::string name;
        double precision = 0;
        double recall = 0;
        double f1 = 0;
        int64_t support = 0;

        /// Intersection over union. Dice's coefficient is the F1. An average has none.
        double iou() const { return f1 / (2 - f1); }

        /// From how often a class was right, predicted and true.
        static Row of(std::string name, int64_t hits, int64_t predicted, int64_t support);
    };

    /// A further figure for each class.
    struct Column {
        std::string title;
        std::vector<double> values;
        bool isCount = false;

        /// Nothing for NaN.
        std::string textAt(size_t row) const;
    };

    explicit Report(const ConfusionMatrix& matrix);
    /// For a matrix that does not tell how often a class was predicted and true.
    Report(std::vector<Row> rows, double ownAccuracy, const Row& microAverage);

    /// In the order of the matrix.
    std::vector<Row> classes;
    double accuracy = 0;
    Row macroAverage{"macro avg"};
    Row weightedAverage{"weighted avg"};
    /// If there are any, they take the place of the usual totals.
    std::vector<Row> ownTotals;
    std::vector<Column> columns;

    double meanIou() const;
    /// The last rows of the table. That of the accuracy has it as its F1, and NaN beside it.
    std::vector<Row> totals() const;
    /// As scikit-learn prints it with `digits=4`.
    std::string text() const;
    /// The table of `columns`. Empty if there are none.
    std::string columnsText() const;
};

Report::Row macroAverageOf(const std::vector<Report::Row>& rows);
Report::Row weightedAverageOf(const std::vector<Report::Row>& rows);

/// "0.9310". Nothing for NaN.
std::string fourDigits(double value);
/// The table that scikit-learn and seqeval print.
std::string reportText(const std::vector<Report::Row>& classes,
                       const std::vector<Report::Row>& totals, std::string_view afterSupport = {});

} // namespace moduscope
