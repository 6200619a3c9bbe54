#pragma once

#include <QStyledItemDelegate>

namespace moduscope {

class SampleModel;

/// Paints a sample as a thumbnail, a passage or a line, and so decides which samples are read.
class SampleDelegate : public QStyledItemDelegate {
    Q_OBJECT
public:
    SampleDelegate(const SampleModel& model, QObject* parent);

    void setPictureSide(int side) { m_side = side; }

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override;
    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override;

private:
    void paintPicture(QPainter& painter, const QRect& area, int row) const;
    void paintPassage(QPainter& painter, const QRect& area, int row) const;

    const SampleModel& m_model;
    int m_side = 0;
};

} // namespace moduscope
