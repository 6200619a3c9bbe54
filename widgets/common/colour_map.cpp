#include "widgets/common/colour_map.h"

#include <QPainter>
#include <algorithm>
#include <array>
#include <cmath>

namespace moduscope {
namespace {

using Samples = std::array<QRgb, 9>;

const Samples& samplesOf(ColourMap::Kind kind)
{
    static constexpr std::array<Samples, 3> all = {{
        // Nine even samples of the map by Nathaniel Smith and Stéfan van der Walt (CC0).
        {0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725},
        {0x0b4a8f, 0x3576b8, 0x74a6d4, 0xb7d1e8, 0xf2f2f2, 0xf6cba0, 0xe89a4e, 0xc2680f, 0x853e00},
        {0xb4dcff, 0x6cb0ee, 0x3f80bb, 0x315374, 0x242424, 0x6e4824, 0xb36d22, 0xe89a40, 0xffd09a},
    }};
    return all.at(size_t(kind));
}

/// Raises the distance from the colour of 0 to a power.
double bent(const ColourMap& map, double fraction, double power)
{
    if (!map.boostsFaint)
        return fraction;
    if (map.kind == ColourMap::Kind::Viridis)
        return std::pow(fraction, power);
    return 0.5 + std::copysign(std::pow(std::abs(2 * fraction - 1), power), fraction - 0.5) / 2;
}

constexpr double boost = 3;

} // namespace

QColor ColourMap::at(double fraction) const
{
    const Samples& samples = samplesOf(kind);
    const double place = bent(*this, fraction > 0 ? std::min(fraction, 1.0) : 0, 1 / boost) * 8;
    const size_t below = std::min<size_t>(size_t(place), 7);
    const auto mix = [&](int (*channel)(QRgb)) {
        return qRound(
            std::lerp(channel(samples[below]), channel(samples[below + 1]), place - double(below)));
    };
    return {mix(qRed), mix(qGreen), mix(qBlue)};
}

QColor ColourMap::inkAt(double fraction) const
{
    return qGray(at(fraction).rgb()) > 120 ? Qt::black : Qt::white;
}

QGradientStops ColourMap::stops() const
{
    const int steps = boostsFaint ? 16 : 8;
    QGradientStops all;
    for (int step = 0; step <= steps; ++step) {
        const double fraction = bent(*this, double(step) / steps, boost);
        all.append({fraction, at(fraction)});
    }
    return all;
}

QImage underMap(const QImage& picture, const Tensor& map, QSize size)
{
    const Shape shape = map.shape();
    const std::vector<float> values = map.toFloats();
    QImage colours(static_cast<int>(shape[2]), static_cast<int>(shape[1]), QImage::Format_RGB32);
    for (int at = 0; at < colours.width() * colours.height(); ++at)
        colours.setPixelColor(at % colours.width(), at / colours.width(),
                              ColourMap().at(values[at]));
    const auto scaling =
        3 * picture.width() < size.width() ? Qt::FastTransformation : Qt::SmoothTransformation;
    QImage result = picture.convertToFormat(QImage::Format_Grayscale8)
                        .scaled(size, Qt::IgnoreAspectRatio, scaling)
                        .convertToFormat(QImage::Format_RGB32);
    QPainter painter(&result);
    painter.setOpacity(0.55);
    painter.drawImage(0, 0, colours.scaled(size, Qt::IgnoreAspectRatio, Qt::SmoothTransformation));
    return result;
}

} // namespace moduscope
