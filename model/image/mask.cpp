#include "model/image/mask.h"

#include "model/base/files.h"
#include "model/image/footprints.h"
#include "model/image/pixels.h"

#include <iomanip>

namespace moduscope {
namespace {

/// For each pixel along one axis of the result, where it is from. Negative for padding.
std::vector<int> sourcesAlong(int size, int resized, int kept, const CropStyle& style)
{
    const Footprints nearest(size, resized, Filter::Nearest, 0, resized);
    const int offset = style.offset(resized, kept);
    std::vector<int> sources(kept, -1);
    for (int at = std::max(0, -offset); at < std::min(kept, resized - offset); ++at)
        sources[at] = nearest.firsts[at + offset];
    return sources;
}

} // namespace

Mask::Mask(int64_t columns, int64_t rows)
    : width(int(columns))
    , height(int(rows))
{
    Image::checkSize(columns, rows);
    labels.resize(size_t(columns * rows));
}

std::string Mask::textOf(int32_t label)
{
    return label < colourFlag
        ? concat(label)
        : concat('#', std::hex, std::setfill('0'), std::setw(6), label - colourFlag);
}

Mask readMask(const std::filesystem::path& path)
{
    const ImageFile file(path);
    if (file.format == "PNG")
        return decodePngMask(file.bytes());
    if (file.format != "JPEG" && file.format != "WebP")
        return decodeMaskWithMagick(file.bytes(), file.format);
    const Image image = file.decode();
    Mask mask(image.width, image.height);
    mask.wasLossy = file.format == "JPEG";
    for (size_t at = 0; at < mask.labels.size(); ++at) {
        const uint8_t* rgb = &image.pixels[3 * at];
        mask.labels[at] = mask.wasLossy ? (std::max({rgb[0], rgb[1], rgb[2]}) > 127 ? 255 : 0)
                                        : Mask::labelOf(rgb[0], rgb[1], rgb[2]);
    }
    return mask;
}

Mask fitted(const Mask& mask, const Preprocessing& steps, int32_t padding)
{
    const auto [width, height] = resizedSize(mask.width, mask.height, steps);
    Image::checkSize(width, height);
    Mask result(steps.crop ? steps.crop->width : width, steps.crop ? steps.crop->height : height);
    const std::vector<int> columns =
        sourcesAlong(mask.width, int(width), result.width, steps.cropStyle);
    auto target = result.labels.begin();
    for (const int row : sourcesAlong(mask.height, int(height), result.height, steps.cropStyle)) {
        for (const int column : columns)
            *target++ =
                row < 0 || column < 0 ? padding : mask.labels[size_t(row) * mask.width + column];
    }
    return result;
}

} // namespace moduscope
