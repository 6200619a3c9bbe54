#pragma once

#include "model/core/tensor.h"

#include <QWidget>

class QSpinBox;

namespace moduscope {

/// A box for each axis of a tensor, which keeps the whole axis or picks one position on it.
class SlicePicker : public QWidget {
    Q_OBJECT
public:
    explicit SlicePicker(QWidget* parent = nullptr);

    /// Takes the slice `initial`, unless the shape is the one that it had.
    void setShape(const Shape& shape, const QStringList& axisNames, const Shape& initial);
    /// As Mosaic::slice.
    Shape slice() const;
    void setSlice(const Shape& slice);

signals:
    /// Only for the user's changes.
    void edited();

private:
    Shape m_shape;
    /// Those beyond the shape's rank are hidden.
    std::vector<QSpinBox*> m_boxes;
};

} // namespace moduscope
