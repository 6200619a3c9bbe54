#include "widgets/panels/sample/sample_picture.h"

#include "widgets/common/colour_map.h"

#include <QPainter>
#include <QStyle>

namespace moduscope {

SamplePicture::SamplePicture()
{
    setObjectName("inputPicture");
    setAccessibleName(tr("The input as the model sees it"));
    setToolTip(accessibleName());
    setMinimumSize(5 * fontMetrics().height(), 5 * fontMetrics().height());
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void SamplePicture::setPicture(const QImage& picture)
{
    m_picture = picture;
    update();
}

void SamplePicture::setMap(const Tensor& map)
{
    m_map = map;
    update();
}

void SamplePicture::setOverlay(const QImage& overlay)
{
    m_overlay = overlay;
    update();
}

void SamplePicture::setBoxes(std::vector<DrawnBox> boxes)
{
    m_boxes = std::move(boxes);
    update();
}

QRect SamplePicture::pictureRect() const
{
    return QStyle::alignedRect(layoutDirection(), Qt::AlignCenter,
                               m_picture.size().scaled(size(), Qt::KeepAspectRatio), rect());
}

void SamplePicture::paintEvent(QPaintEvent* /*event*/)
{
    const QRect target = pictureRect();
    const QSize pixels = target.size() * devicePixelRatio();
    if (m_picture.isNull() || pixels.isEmpty())
        return;
    QPainter painter(this);
    if (m_map.defined()) {
        painter.drawImage(target, underMap(m_picture, m_map, pixels));
        return;
    }
    // A tiny image is enlarged into visible pixels, since those are what the model gets.
    const auto scaling =
        3 * m_picture.width() < target.width() ? Qt::FastTransformation : Qt::SmoothTransformation;
    painter.drawImage(target, m_picture.scaled(pixels, Qt::IgnoreAspectRatio, scaling));
    painter.drawImage(target, m_overlay);
    paintBoxes(painter, m_boxes, {0, 0, double(m_picture.width()), double(m_picture.height())},
               target);
}

} // namespace moduscope
