#include "model/document/overlay.h"

#include <QHash>

#include <cmath>

namespace moduscope {

QColor colourOfClass(int64_t id)
{
    // Steps of the golden angle keep the hues of any first few classes apart.
    return QColor::fromHsvF(float(std::fmod(0.2 + 0.381966 * double(id), 1)), 0.85F,
                            id / 8 % 2 == 0 ? 1 : 0.7F);
}

QImage overlayOf(const PixelClasses& pixels, Overlay overlay, const std::optional<ClassPair>& cell)
{
    constexpr QRgb dark = qRgba(0, 0, 0, 130);
    constexpr QRgb wrong = qRgba(255, 0, 140, 200);
    constexpr QRgb right = qRgba(0, 200, 255, 170);
    if (overlay == Overlay::None)
        return {};
    QHash<int32_t, QRgb> tints = {{0, 0}, {ignoredLabel, dark}};
    const auto tintOf = [&](int32_t truth, int32_t predicted) -> QRgb {
        if (overlay != Overlay::Errors) {
            const int32_t id = overlay == Overlay::Truth ? truth : predicted;
            if (!tints.contains(id))
                tints[id] = (colourOfClass(id).rgb() & RGB_MASK) | qRgba(0, 0, 0, 140);
            return tints[id];
        }
        if (cell)
            return *cell != ClassPair{truth, predicted} ? dark : truth == predicted ? right : wrong;
        return truth == ignoredLabel ? dark : truth == predicted ? 0 : wrong;
    };
    QImage image(pixels.width, pixels.height, QImage::Format_ARGB32);
    std::ranges::transform(pixels.truth, pixels.predicted, reinterpret_cast<QRgb*>(image.bits()),
                           tintOf);
    return image;
}

} // namespace moduscope
