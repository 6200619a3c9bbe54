#pragma once

#include "model/eval/confusion_matrix.h"
#include "widgets/plots/heat_map.h"

namespace moduscope {

/// A confusion matrix with class names on both axes and the counts in the cells.
class ConfusionPlot : public HeatMap {
    Q_OBJECT
public:
    explicit ConfusionPlot(QWidget* parent = nullptr);

    /// With `normalized`, each row is divided by its sum.
    void setMatrix(const std::shared_ptr<const ConfusionMatrix>& matrix, bool normalized);

    /// Saves the whole matrix as `<prefix>[Normalized_]Confusion_matrix_<time>.png`, creating the
    /// folder and overwriting nothing. Returns the file's path, or throws Error.
    QString saveInto(const QString& folder, const QString& prefix = {}) const;

private:
    /// The whole matrix, with room for its names and counts as far as a picture allows.
    QPixmap picture() const;

    std::shared_ptr<const ConfusionMatrix> m_matrix;
    bool m_isNormalized = false;
};

} // namespace moduscope
