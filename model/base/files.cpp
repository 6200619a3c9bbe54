#include "model/base/files.h"

#include "model/base/error.h"

#include <algorithm>
#include <array>
#include <unicode/ucnv.h>

namespace moduscope {
namespace {

namespace fs = std::filesystem;

/// By its byte order mark, and without one as UTF-8.
std::string decoded(const std::string& bytes)
{
    UErrorCode status = U_ZERO_ERROR;
    int32_t mark = 0;
    const auto size = int32_t(bytes.size());
    const char* marked = ucnv_detectUnicodeSignature(bytes.data(), size, &mark, &status);
    const char* encoding = marked != nullptr ? marked : "UTF-8";
    const icu::LocalUConverterPointer converter(ucnv_open(encoding, &status));
    ucnv_setToUCallBack(converter.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                        &status);
    std::string text(bytes.size() + (mark == 0 ? 0 : bytes.size() / 2), '\0');
    const int32_t length =
        ucnv_toAlgorithmic(UCNV_UTF8, converter.getAlias(), text.data(), int32_t(text.size()),
                           bytes.data() + mark, size - mark, &status);
    text.resize(std::min<size_t>(length, text.size()));
    if (U_FAILURE(status) != 0 || text.find('\0') != std::string::npos) {
        const std::string_view good(text.c_str());
        fail("it is not ", encoding, " text, from line ", std::ranges::count(good, '\n') + 1,
             " on. If it is text in another encoding, save it as UTF-8");
    }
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
    if (const std::string foreign = describeForeign(bytes.substr(0, 4096)); !foreign.empty())
        fail("it is ", foreign);
    return decoded(bytes);
}

std::string describeForeign(std::string_view start)
{
    using namespace std::string_view_literals;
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
        {"par1\x15", parquetDescription},
        {"\xD0\xCF\x11\xE0", "an Excel .xls workbook or a file like it; save it as CSV"},
        {"arrow1\0"sv, "an Arrow or Feather file; save it as CSV"},
        {"flac\0"sv, "a FLAC sound file"},
        {"oggs\0"sv, "an Ogg sound file"},
        {"id3\x03", "an MP3 sound file"},
        {"id3\x04", "an MP3 sound file"},
        {"\xFF\xFB", "an MP3 sound file"},
        {"\xFF\xF3", "an MP3 sound file"},
    });
    const std::string folded = lowercase(trimmed(start));
    for (const auto& [signature, description] : signatures) {
        if (folded.starts_with(signature))
            return std::string(description);
    }
    const auto mentions = [&](std::string_view part) { return folded.find(part) != folded.npos; };
    if (folded.starts_with("riff") && folded.find("wave") == 8)
        return "a WAV sound file";
    if (folded.starts_with("pk\x03\x04")
        && (mentions("xl/") || mentions("[content_types].xml") || mentions("docprops/")
            || mentions("_rels/")))
        return std::string(workbookDescription);
    return {};
}

} // namespace moduscope
