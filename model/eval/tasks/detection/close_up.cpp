#include "model/eval/tasks/detection/close_up.h"

namespace moduscope {
namespace {

void outline(Image& image, const Box& box, const std::array<uint8_t, 3>& colour, bool isDashed)
{
    for (int y = 0; y < image.height; ++y) {
        for (int x = 0; x < image.width; ++x) {
            const double inside = std::min({x + 0.5 - box.left, box.right() - x - 0.5,
                                            y + 0.5 - box.top, box.bottom() - y - 0.5});
            if (inside >= 0 && inside < 2 && (!isDashed || (x + y) % 10 < 6))
                std::ranges::copy(colour, image.row(y) + std::ptrdiff_t{3} * x);
        }
    }
}

} // namespace

CloseUp::CloseUp(const Findings& findings, const Prediction& prediction)
{
    if (prediction.position >= 0)
        truth = findings.truths[prediction.position].box;
    if (prediction.lastPosition >= 0)
        found = findings.found[prediction.lastPosition].box;
}

Box CloseUp::regionIn(Preprocessing::Size size) const
{
    constexpr double room = 1.4;
    constexpr double leastSide = 32;
    const Box first = truth ? *truth : found.value();
    const Box second = found.value_or(first);
    const Box both = Box::fromCorners(
        std::min(first.left, second.left), std::min(first.top, second.top),
        std::max(first.right(), second.right()), std::max(first.bottom(), second.bottom()));
    const double side = std::fmax(leastSide, room * std::max(both.width, both.height));
    const auto along = [side](double centre, int length) {
        const double extent = std::floor(std::min<double>(side, length));
        return std::pair(std::floor(std::fmax(0, std::fmin(centre - extent / 2, length - extent))),
                         extent);
    };
    const auto [left, width] = along(both.left + both.width / 2, size.width);
    const auto [top, height] = along(both.top + both.height / 2, size.height);
    return {left, top, width, height};
}

Image CloseUp::cutFrom(const Image& image, int side) const
{
    const Box region = regionIn({image.width, image.height});
    Image part(int64_t(region.width), int64_t(region.height), 3);
    for (int y = 0; y < part.height; ++y)
        std::copy_n(image.row(int(region.top) + y) + 3 * int64_t(region.left), 3 * part.width,
                    part.row(y));
    const double scale = side / std::max(region.width, region.height);
    part = resized(part, std::max(1L, std::lround(scale * region.width)),
                   std::max(1L, std::lround(scale * region.height)));
    const auto placed = [&](const Box& box) {
        return Box{box.left - region.left, box.top - region.top, box.width, box.height}.scaled(
            scale, scale);
    };
    if (found)
        outline(part, placed(*found), colourOfFound, /*isDashed=*/false);
    if (truth)
        outline(part, placed(*truth), colourOfTruth, /*isDashed=*/true);
    return part;
}

} // namespace moduscope
