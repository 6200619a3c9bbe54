#include "model/io/files.h"

#include "model/core/error.h"

#include <iconv.h>

#include <array>

namespace moduscope {
namespace {

namespace fs = std::filesystem;

std::string fromUtf16(std::string bytes)
{
    std::string text(bytes.size() * 2, '\0');
    char* source = bytes.data();
    char* target = text.data();
    size_t unread = bytes.size();
    size_t room = text.size();
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    const size_t result = iconv(converter, &source, &unread, &target, &room);
    iconv_close(converter);
    if (result == size_t(-1))
        fail("it is not valid UTF-16 text");
    text.resize(text.size() - room);
    return text;
}

} // namespace

std::ifstream openForReading(const fs::path& path)
{
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (status.type() == fs::file_type::not_found)
        fail("no such file");
    if (error)
        fail(lowercase(error.message()));
    if (!fs::is_regular_file(status))
        fail(fs::is_directory(status) ? "it is a folder, not a file" : "it is not a regular file");
    std::ifstream stream(path, std::ios::binary);
    if (!stream)
        fail(causeOf(errno));
    if (fs::file_size(path) == 0)
        fail("the file is empty");
    return stream;
}

std::string readStart(const fs::path& path, size_t limit)
{
    std::ifstream stream = openForReading(path);
    std::string bytes(std::min<uintmax_t>(limit, fs::file_size(path)), '\0');
    if (!stream.read(bytes.data(), std::ssize(bytes)))
        fail("the file could not be read to its end");
    return bytes;
}

std::string readText(const fs::path& path, size_t limit)
{
    std::string bytes = readStart(path, limit + 1);
    if (bytes.size() > limit)
        fail("it is too large for a text file of this kind (over ", limit >> 20, " MB)");
    if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"))
        return fromUtf16(std::move(bytes));
    if (bytes.find('\0') != std::string::npos)
        fail("it is not a text file");
    return bytes.starts_with("\xEF\xBB\xBF") ? bytes.substr(3) : bytes;
}

std::string describeForeign(std::string_view start)
{
    constexpr auto signatures = std::to_array<std::pair<std::string_view, std::string_view>>({
        {"version https://git-lfs", "a Git LFS pointer; fetch the real file with 'git lfs pull'"},
        {"<!doctype html", "an HTML page, probably an error page saved in place of a download"},
        {"<html", "an HTML page, probably an error page saved in place of a download"},
        {"\x89png", "a PNG image"},
        {"\xFF\xD8\xFF", "a JPEG image"},
        {"\x93numpy", "a NumPy array"},
        {"\x89hdf", "an HDF5 file"},
        {"gguf", "a GGUF file"},
        {"%pdf", "a PDF document"},
        {"\x1F\x8B", "a gzip archive; unpack it first"},
    });
    const std::string folded = lowercase(trimmed(start));
    for (const auto& [signature, description] : signatures) {
        if (folded.starts_with(signature))
            return std::string(description);
    }
    return {};
}

} // namespace moduscope
