#pragma once

#include "model/eval/confusion_matrix.h"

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
    };

    explicit Report(const ConfusionMatrix& matrix);

    /// In the order of the matrix.
    std::vector<Row> classes;
    double accuracy = 0;
    Row macroAverage{"macro avg"};
    Row weightedAverage{"weighted avg"};

    /// As scikit-learn prints it with `digits=4`.
    std::string text() const;
};

} // namespace moduscope
