#include "model/eval/report/html.h"

#include "model/base/error.h"

#include <openssl/evp.h>
#include <png.h>

namespace moduscope::html {

std::string escaped(std::string_view text)
{
    std::string result;
    for (const char letter : text) {
        if (std::string_view("<>&\"'").find(letter) == std::string_view::npos)
            result += letter;
        else
            result += concat("&#", int(letter), ';');
    }
    return result;
}

std::string element(std::string_view name, std::string_view content)
{
    return concat('<', name, '>', content, "</", name, ">\n");
}

std::string row(const Strings& cells, bool isHeader)
{
    std::string content;
    for (const std::string& cell : cells)
        content += element(isHeader || content.empty() ? "th" : "td", escaped(cell));
    return element("tr", content);
}

std::string picture(const Image& image, std::string_view description, std::string_view styleClass)
{
    png_image png{.version = PNG_IMAGE_VERSION,
                  .width = png_uint_32(image.width),
                  .height = png_uint_32(image.height),
                  .format = PNG_FORMAT_RGB};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
    std::vector<uint8_t> bytes(size);
    if (png_image_write_to_memory(&png, bytes.data(), &size, 0, image.pixels.data(), 0, nullptr)
        == 0)
        fail("a picture cannot be encoded: ", png.message);
    std::string digits((size + 2) / 3 * 4 + 1, '\0');
    digits.resize(
        EVP_EncodeBlock(reinterpret_cast<uint8_t*>(digits.data()), bytes.data(), int(size)));
    return concat("<img class=\"", styleClass, "\" alt=\"", escaped(description),
                  "\" src=\"data:image/png;base64,", digits, "\">");
}

} // namespace moduscope::html
