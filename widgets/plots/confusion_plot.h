#pragma once

#include "widgets/plots/heat_map.h"
#include "widgets/plots/matrix_display.h"

#include <memory>
#include <optional>

namespace moduscope {

/// A confusion matrix with class names on both axes and the counts in the cells. One cell can be
/// selected, by a click or the arrow keys.
class ConfusionPlot : public HeatMap {
    Q_OBJECT
public:
    explicit ConfusionPlot(QWidget* parent = nullptr);

    /// With `normalized`, each row is divided by its sum.
    void setMatrix(const std::shared_ptr<const ConfusionMatrix>& matrix, bool normalized);
    /// The selection stays with its two classes, if the matrix has them.
    void setDisplay(const IndexedMatrixPtr& matrix, const MatrixStyle& style);
    /// Null until there is a matrix.
    const std::shared_ptr<const MatrixDisplay>& display() const { return m_display; }

    /// As indices into the matrix, whatever the order shown.
    std::optional<Confusion> selection() const;
    /// Selects a cell, given by such indices, and zooms in on it until it can be read.
    void jumpTo(size_t row, size_t column);
    void clearSelection();
    QString describeAt(const QPoint& position) const override;

    /// Saves the whole matrix as `<prefix>[Normalized_]Confusion_matrix_<time>.png`, creating the
    /// folder and overwriting nothing. Returns the file's path, or throws Error.
    QString saveInto(const QString& folder, const QString& prefix = {}) const;

signals:
    /// Not for a selection that setDisplay() has kept or dropped.
    void selectionMoved();
    /// Enter was pressed on the selection.
    void selectionEntered();

protected:
    void applyPalette() override;
    void drawOverlay(QCPPainter& painter) const override;
    void keyPressEvent(QKeyEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    /// Where cells are too small to aim at, the fullest one near the position.
    std::optional<Cell> cellNear(const QPoint& position) const;
    void select(std::optional<Cell> cell);
    void step(int64_t rows, int64_t columns);
    void zoom(double factor);
    void bringIntoView(Cell cell);

    std::shared_ptr<const MatrixDisplay> m_display;
    std::optional<Cell> m_selected;
    /// Of a press that may yet become a click.
    std::optional<QPoint> m_pressedAt;
};

} // namespace moduscope
