#include "widgets/panels/activations/slice_picker.h"

#include "model/capture/mosaic.h"

#include <QHBoxLayout>
#include <QSpinBox>

#include <algorithm>
#include <climits>
#include <utility>

namespace moduscope {

SlicePicker::SlicePicker(QWidget* parent)
    : QWidget(parent)
{
    (new QHBoxLayout(this))->setContentsMargins({});
    // A box that is made later comes last in the window's tab order.
    constexpr size_t usualRank = 6;
    setShape(Shape(usualRank, 1), {}, Shape(usualRank, Mosaic::all));
}

void SlicePicker::setShape(const Shape& shape, const QStringList& axisNames, const Shape& initial)
{
    while (m_boxes.size() < shape.size()) {
        auto* box = new QSpinBox;
        box->setObjectName(QString("axis%1").arg(m_boxes.size()));
        box->setKeyboardTracking(false);
        box->setMinimumWidth(4 * fontMetrics().height()); // a high rank must not widen the window
        connect(box, &QSpinBox::valueChanged, this, &SlicePicker::edited);
        layout()->addWidget(box);
        m_boxes.push_back(box);
    }
    for (qsizetype axis = 0; axis < std::ssize(m_boxes); ++axis) {
        QSpinBox* box = m_boxes[axis];
        const int64_t size = axis < std::ssize(shape) ? shape[axis] : 1;
        const QString name = axisNames.value(axis, tr("Axis %1").arg(axis));
        const QSignalBlocker blocker(box);
        box->setVisible(size > 1);
        box->setRange(Mosaic::all, int(std::clamp<int64_t>(size - 1, 0, INT_MAX)));
        box->setPrefix(name + ": ");
        box->setSpecialValueText(tr("%1: all %2").arg(name).arg(size));
        box->setAccessibleName(name);
    }
    if (std::exchange(m_shape, shape) != shape)
        setSlice(initial);
}

Shape SlicePicker::slice() const
{
    Shape slice;
    for (size_t axis = 0; axis < m_shape.size(); ++axis)
        slice.push_back(m_boxes[axis]->value());
    return slice;
}

void SlicePicker::setSlice(const Shape& slice)
{
    for (size_t axis = 0; axis < std::min(slice.size(), m_shape.size()); ++axis) {
        const QSignalBlocker blocker(m_boxes[axis]);
        m_boxes[axis]->setValue(int(slice[axis]));
    }
}

} // namespace moduscope
