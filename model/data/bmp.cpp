#include "model/core/error.h"
#include "model/data/image.h"

#include <algorithm>
#include <array>
#include <bit>

namespace moduscope {
namespace {

/// The packaged decoders either lack run-length coding or widen 5-bit channels unlike Pillow.
class BmpDecoder {
public:
    explicit BmpDecoder(std::span<const uint8_t> bytes)
        : m_bytes(bytes)
        , m_pixelStart(number(10, 4))
    {
        const uint32_t headerSize = number(fileHeaderSize, 4);
        const bool isCore = headerSize == 12;
        if (!isCore && (headerSize < 40 || headerSize > 124))
            fail("damaged BMP image: its header has ", counted(headerSize, "byte"));
        const int64_t height = isCore ? int64_t{number(20, 2)} : int32_t(number(22, 4));
        m_isTopDown = height < 0;
        m_bits = number(isCore ? 24 : 28, 2);
        m_compression = isCore ? Plain : number(30, 4);
        if (!std::ranges::binary_search(std::array{1U, 4U, 8U, 16U, 24U, 32U}, m_bits))
            fail("a BMP image with ", m_bits, " bits a pixel cannot be read");
        if (m_compression > BitFields)
            fail("a BMP image with compression ", m_compression, " cannot be read");
        m_image = Image(number(18, isCore ? 2 : 4), std::abs(height), 3);

        const size_t headerEnd = fileHeaderSize + headerSize;
        const size_t tablesEnd = m_bits <= 8
            ? readPalette(headerEnd, isCore ? 0 : number(46, 4), isCore ? 3 : 4)
            : readMasks(headerEnd);
        // Some writers leave the offset out, or forget the palette in it.
        if (m_pixelStart == 0 || m_pixelStart == headerEnd)
            m_pixelStart = tablesEnd;
    }

    Image decode() &&
    {
        if (m_compression == Runs8 || m_compression == Runs4)
            readRuns();
        else
            readRows();
        return std::move(m_image);
    }

private:
    enum Compression : uint32_t { Plain, Runs8, Runs4, BitFields };
    static constexpr size_t fileHeaderSize = 14;

    uint32_t number(size_t offset, size_t size) const
    {
        if (offset + size > m_bytes.size())
            fail("damaged BMP image: the file is truncated");
        uint32_t value = 0;
        for (size_t i = size; i-- > 0;)
            value = value << 8 | m_bytes[offset + i];
        return value;
    }

    size_t readPalette(size_t start, size_t count, size_t entrySize)
    {
        if (count == 0)
            count = size_t{1} << m_bits;
        for (size_t i = 0; i < std::min(count, m_palette.size()); ++i)
            m_palette[i] = number(start + i * entrySize, 3);
        return start + count * entrySize;
    }

    size_t readMasks(size_t headerEnd)
    {
        constexpr size_t start = 54;
        if (m_bits == 16)
            m_masks = {0x7C00, 0x3E0, 0x1F};
        if (m_compression != BitFields)
            return headerEnd;
        const std::array masks = {number(start, 4), number(start + 4, 4), number(start + 8, 4)};
        if (std::ranges::count(masks, 0U) == 0)
            m_masks = masks;
        return std::max(headerEnd, start + sizeof(masks));
    }

    /// `y` counts rows in the order of the file.
    void put(int64_t x, int64_t y, uint32_t colour)
    {
        if (x >= m_image.width || y >= m_image.height)
            return;
        uint8_t* pixel = m_image.row(int(m_isTopDown ? y : m_image.height - 1 - y)) + 3 * x;
        for (const uint32_t mask : m_masks) {
            const int shift = std::countr_zero(mask);
            const uint64_t value = (colour & mask) >> shift;
            *pixel++ = uint8_t(mask >> shift == 255 ? value : value * 255 / (mask >> shift));
        }
    }

    /// The `position`th of the values of `bits` bits that start at `offset`.
    uint32_t packedValue(size_t offset, size_t position, size_t bits) const
    {
        const size_t bit = position * bits;
        return number(offset + bit / 8, 1) >> (8 - bits - bit % 8) & ((1U << bits) - 1);
    }

    void readRows()
    {
        const size_t stride = (size_t(m_image.width) * m_bits + 31) / 32 * 4;
        for (int y = 0; y < m_image.height; ++y) {
            const size_t row = m_pixelStart + y * stride;
            for (int x = 0; x < m_image.width; ++x) {
                put(x, y,
                    m_bits <= 8 ? m_palette[packedValue(row, x, m_bits)]
                                : number(row + size_t(x) * m_bits / 8, m_bits / 8));
            }
        }
    }

    void readRuns()
    {
        enum Escape : uint32_t { EndOfRow, EndOfImage, Jump };
        const size_t bits = m_compression == Runs4 ? 4 : 8;
        for (int y = 0; y < m_image.height; ++y) {
            for (int x = 0; x < m_image.width; ++x)
                put(x, y, m_palette[0]);
        }
        int64_t x = 0;
        int64_t y = 0;
        for (size_t at = m_pixelStart; y * m_image.width + std::min<int64_t>(x, m_image.width)
             < int64_t{m_image.width} * m_image.height;
             at += 2) {
            const uint32_t repeats = number(at, 1);
            const uint32_t code = number(at + 1, 1);
            if (repeats > 0) {
                for (size_t i = 0; i < repeats; ++i)
                    put(x++, y, m_palette[packedValue(at + 1, i % (8 / bits), bits)]);
            } else if (code == EndOfRow) {
                x = 0;
                ++y;
            } else if (code == EndOfImage) {
                return;
            } else if (code == Jump) {
                x += number(at + 2, 1);
                y += number(at + 3, 1);
                at += 2;
            } else {
                for (size_t i = 0; i < code; ++i)
                    put(x++, y, m_palette[packedValue(at + 2, i, bits)]);
                at += (code * bits + 15) / 16 * 2;
            }
        }
    }

    std::span<const uint8_t> m_bytes;
    size_t m_pixelStart;
    uint32_t m_bits = 0;
    uint32_t m_compression = Plain;
    bool m_isTopDown = false;
    std::array<uint32_t, 3> m_masks = {0xFF0000, 0xFF00, 0xFF};
    std::array<uint32_t, 256> m_palette = {};
    Image m_image;
};

} // namespace

Image decodeBmp(std::span<const uint8_t> bytes)
{
    return BmpDecoder(bytes).decode();
}

} // namespace moduscope
