#include "model/base/error.h"
#include "model/image/mask.h"

#include <png.h>

#include <algorithm>

namespace moduscope {
namespace {

/// libpng's simplified interface applies gamma and blends alpha, and Pillow does neither, so
/// this uses the classic one, which reports errors by longjmp.
class PngDecoder {
public:
    explicit PngDecoder(std::span<const uint8_t> bytes)
        : m_unread(bytes)
        , m_png(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, onError, onWarning))
        , m_info(png_create_info_struct(m_png))
    {
        png_set_read_fn(m_png, this, onRead);
    }
    ~PngDecoder() { png_destroy_read_struct(&m_png, &m_info, nullptr); }
    PngDecoder(const PngDecoder&) = delete;
    PngDecoder& operator=(const PngDecoder&) = delete;

    Image decode()
    {
        guarded([&] {
            png_read_info(m_png, m_info);
            png_set_expand(m_png);
            png_set_strip_16(m_png);
            png_set_strip_alpha(m_png);
            png_set_gray_to_rgb(m_png);
            png_set_interlace_handling(m_png);
            png_read_update_info(m_png, m_info);
        });
        Image image(png_get_image_width(m_png, m_info), png_get_image_height(m_png, m_info), 3);
        readInto(image);
        return image;
    }

    Mask decodeMask()
    {
        guarded([&] {
            png_read_info(m_png, m_info);
            png_set_packing(m_png);
            png_set_strip_alpha(m_png);
            png_set_interlace_handling(m_png);
            png_read_update_info(m_png, m_info);
        });
        Mask mask(png_get_image_width(m_png, m_info), png_get_image_height(m_png, m_info));
        const int depth = png_get_bit_depth(m_png, m_info) / 8;
        const int channels = png_get_channels(m_png, m_info);
        Image stored(mask.width, mask.height, channels * depth);
        readInto(stored);
        const uint8_t* pixel = stored.pixels.data();
        for (int32_t& label : mask.labels) {
            label = channels > 1 ? Mask::labelOf(pixel[0], pixel[depth], pixel[depth + depth])
                : depth > 1      ? pixel[0] << 8 | pixel[1]
                                 : pixel[0];
            pixel += stored.channels;
        }
        return mask;
    }

private:
    void readInto(Image& image)
    {
        std::vector<png_bytep> rows(image.height);
        for (int y = 0; y < image.height; ++y)
            rows[y] = image.row(y);
        guarded([&] { png_read_image(m_png, rows.data()); });
    }

    /// `calls` must own nothing with a destructor, since an error jumps out of it.
    template <typename Calls> void guarded(const Calls& calls)
    {
        if (setjmp(png_jmpbuf(m_png)) != 0)
            fail("damaged PNG image: ", m_error);
        calls();
    }

    static void onRead(png_structp png, png_bytep target, size_t count)
    {
        auto& unread = static_cast<PngDecoder*>(png_get_io_ptr(png))->m_unread;
        if (count > unread.size())
            png_error(png, "the file is truncated");
        std::copy_n(unread.begin(), count, target);
        unread = unread.subspan(count);
    }

    static void onError(png_structp png, png_const_charp message)
    {
        static_cast<PngDecoder*>(png_get_error_ptr(png))->m_error = message;
        png_longjmp(png, 1);
    }

    static void onWarning(png_structp /*png*/, png_const_charp /*message*/) { }

    std::span<const uint8_t> m_unread;
    std::string m_error;
    png_structp m_png;
    png_infop m_info;
};

} // namespace

Image decodePng(std::span<const uint8_t> bytes)
{
    return PngDecoder(bytes).decode();
}

Mask decodePngMask(std::span<const uint8_t> bytes)
{
    return PngDecoder(bytes).decodeMask();
}

} // namespace moduscope
