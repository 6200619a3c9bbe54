#pragma once

#include "widgets/plots/matrix_display.h"

#include <QWidget>

class QCheckBox;
class QComboBox;

namespace moduscope {

/// The choices that make a MatrixStyle.
class MatrixControls : public QWidget {
    Q_OBJECT
public:
    explicit MatrixControls(QWidget* parent = nullptr);

    MatrixStyle matrixStyle() const;
    /// Offers what suits the matrix, without overruling the user and without a signal.
    void adaptTo(const IndexedMatrix& matrix);

signals:
    void changed();

private:
    QComboBox* m_normalization;
    QComboBox* m_order;
    QCheckBox* m_hideDiagonal;
    QCheckBox* m_boost;
    bool m_isBoostChosen = false;
};

} // namespace moduscope
