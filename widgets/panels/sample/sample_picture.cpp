#include "widgets/panels/sample/sample_picture.h"

#include "widgets/plots/colour_map.h"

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
    m_map = {};
    if (map.defined()) {
        const Shape shape = map.shape();
        const std::vector<float> values = map.toFloats();
        m_map = QImage(int(shape[2]), int(shape[1]), QImage::Format_RGB32);
        for (int at = 0; at < m_map.width() * m_map.height(); ++at)
            m_map.setPixelColor(at % m_map.width(), at / m_map.width(), ColourMap().at(values[at]));
    }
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
    // A tiny image is enlarged into visible pixels, since those are what the model gets.
    const auto scaling =
        3 * m_picture.width() < target.width() ? Qt::FastTransformation : Qt::SmoothTransformation;
    QPainter painter(this);
    // Under a map it is grey, so that all colour stands for values.
    painter.drawImage(
        target,
        (m_map.isNull() ? m_picture : m_picture.convertToFormat(QImage::Format_Grayscale8))
            .scaled(pixels, Qt::IgnoreAspectRatio, scaling));
    if (m_map.isNull()) {
        painter.drawImage(target, m_overlay);
        paintBoxes(painter, m_boxes, {0, 0, double(m_picture.width()), double(m_picture.height())},
                   target);
        return;
    }
    painter.setOpacity(0.55);
    painter.drawImage(target,
                      m_map.scaled(pixels, Qt::IgnoreAspectRatio, Qt::SmoothTransformation));
}

} // namespace moduscope
