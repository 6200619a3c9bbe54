#include "model/image/exif.h"

#include <libexif/exif-data.h>

#include <algorithm>
#include <fstream>
#include <memory>
#include <string>

namespace moduscope {
namespace {

constexpr std::string_view exifSignature("Exif\0\0", 6);

/// Empty if the file ends before. EXIF data has 64 kB at most.
std::string bytesAt(std::istream& file, uint64_t offset, uint64_t count)
{
    std::string bytes(std::min<uint64_t>(count, 0xFFFF), '\0');
    file.seekg(std::streamoff(offset)).read(bytes.data(), std::ssize(bytes));
    return file ? bytes : std::string();
}

uint64_t bigEndian(std::string_view bytes)
{
    uint64_t value = 0;
    for (const char byte : bytes)
        value = value << 8 | uint8_t(byte);
    return value;
}

std::string blockOfJpeg(std::istream& file)
{
    for (uint64_t at = 2;;) {
        const std::string head = bytesAt(file, at, 10);
        if (!head.starts_with('\xFF') || head[1] == '\xDA') // the pixels begin
            return {};
        const uint64_t length = bigEndian(head.substr(2, 2));
        if (head[1] == '\xE1' && head.ends_with(exifSignature) && length > 2)
            return bytesAt(file, at + 4, length - 2);
        at += head[1] == '\xFF' ? 1 : 2 + length;
    }
}

std::string blockOfPng(std::istream& file)
{
    for (uint64_t at = 8;;) {
        const std::string head = bytesAt(file, at, 8);
        if (head.empty() || head.ends_with("IDAT"))
            return {};
        const uint64_t length = bigEndian(head.substr(0, 4));
        if (head.ends_with("eXIf"))
            return bytesAt(file, at + 8, length);
        at += 12 + length;
    }
}

std::string blockOfWebp(std::istream& file)
{
    for (uint64_t at = 12;;) {
        const std::string head = bytesAt(file, at, 8);
        if (head.empty())
            return {};
        const uint64_t length = bigEndian(std::string(head.rbegin(), head.rbegin() + 4));
        if (head.starts_with("EXIF"))
            return bytesAt(file, at + 8, length);
        at += 8 + length + length % 2;
    }
}

} // namespace

int readOrientation(const std::filesystem::path& path)
{
    if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored))
        return uprightOrientation;
    std::ifstream file(path, std::ios::binary);
    const std::string start = bytesAt(file, 0, 4);
    std::string block;
    if (start.starts_with("\xFF\xD8"))
        block = blockOfJpeg(file);
    else if (start == "\x89PNG")
        block = blockOfPng(file);
    else if (start == "RIFF")
        block = blockOfWebp(file);
    if (block.empty())
        return uprightOrientation;
    if (!block.starts_with(exifSignature))
        block.insert(0, exifSignature);

    const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(
        exif_data_new_from_data(reinterpret_cast<const uint8_t*>(block.data()), block.size()),
        exif_data_unref);
    const ExifEntry* entry =
        data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
    if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2)
        return uprightOrientation;
    const int orientation = exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
    return orientation >= 1 && orientation <= 8 ? orientation : uprightOrientation;
}

Image turnedUpright(Image image, int orientation)
{
    if (orientation == uprightOrientation)
        return image;
    const bool swapsAxes = orientation >= 5;
    const bool fromRight = orientation == 2 || orientation == 3 || orientation >= 7;
    const bool fromBottom =
        orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
    Image turned(swapsAxes ? image.height : image.width, swapsAxes ? image.width : image.height,
                 image.channels);
    for (int y = 0; y < turned.height; ++y) {
        for (int x = 0; x < turned.width; ++x) {
            const int column = swapsAxes ? y : x;
            const int row = swapsAxes ? x : y;
            const uint8_t* source = image.row(fromBottom ? image.height - 1 - row : row)
                + size_t(fromRight ? image.width - 1 - column : column) * image.channels;
            std::copy_n(source, image.channels, turned.row(y) + size_t(x) * image.channels);
        }
    }
    return turned;
}

} // namespace moduscope
