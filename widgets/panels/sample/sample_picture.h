#pragma once

#include "model/core/tensor.h"
#include "widgets/common/box_painting.h"

#include <QImage>
#include <QWidget>

namespace moduscope {

/// An input image, as large as fits, perhaps under a Grad-CAM map.
class SamplePicture : public QWidget {
    Q_OBJECT
public:
    SamplePicture();

    void setPicture(const QImage& picture);
    /// It is [samples, rows, columns], from 0 to 1. An undefined one takes the map away.
    void setMap(const Tensor& map);
    /// It is stretched over the picture, unless there is a map. It may be null.
    void setOverlay(const QImage& overlay);
    /// In pixels of the picture.
    void setBoxes(std::vector<DrawnBox> boxes);
    const std::vector<DrawnBox>& boxes() const { return m_boxes; }
    QRect pictureRect() const;

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QImage m_picture;
    Tensor m_map;
    QImage m_overlay;
    std::vector<DrawnBox> m_boxes;
};

} // namespace moduscope
