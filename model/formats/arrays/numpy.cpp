#include "model/formats/arrays/numpy.h"

#include "model/base/error.h"
#include "model/base/files.h"
#include "model/base/limits.h"
#include "model/base/zip_reader.h"

#include <array>
#include <map>
#include <optional>

namespace moduscope {
namespace {

using ByteReader = std::function<void(uint64_t, std::span<char>)>;

/// The rest of the header, from the value of a key on. Empty if it has no such key.
std::string_view valueOf(std::string_view key, std::string_view header)
{
    const size_t at = header.find(key);
    return at == header.npos ? std::string_view() : trimmed(header.substr(at + key.size()));
}

std::optional<std::string_view> enclosed(std::string_view text, char open, char close)
{
    const size_t end = text.starts_with(open) ? text.find(close, 1) : text.npos;
    return end == text.npos ? std::nullopt : std::optional(text.substr(1, end - 1));
}

/// The header is a Python dict literal; its data follows it.
void addArray(TensorFile& file, const std::string& name, const ByteReader& read, uint64_t size)
{
    constexpr uint64_t longestHeader = 10'000;
    std::array<char, 12> start{};
    read(0, start);
    if (!looksLikeNpy({start.data(), start.size()}))
        fail(inQuotes(name), " is not a NumPy array");
    const uint64_t headerStart = start[6] == 1 ? 10 : 12;
    uint64_t length = 0;
    for (uint64_t i = headerStart; i-- > 8;)
        length = length << 8 | uint8_t(start[i]);
    if (length > longestHeader || headerStart + length > size)
        fail(inQuotes(name), " is truncated or has a damaged header");
    std::string header(length, '\0');
    read(headerStart, header);

    const std::string descriptor(enclosed(valueOf("'descr':", header), '\'', '\'').value_or(""));
    const auto sizes = enclosed(valueOf("'shape':", header), '(', ')');
    if (!sizes || sizes->find_first_not_of("0123456789, L") != sizes->npos)
        fail(inQuotes(name), " has a damaged header");
    StoredTensor tensor{.name = name,
                        .dtype = numpyTypeName(descriptor.empty() ? "" : descriptor.substr(1)),
                        .bigEndian = descriptor.starts_with('>'),
                        .columnMajor = valueOf("'fortran_order':", header).starts_with("True")};
    if (tensor.dtype.empty()) {
        file.skipped.push_back(name);
        return;
    }
    for (const std::string& text : split(*sizes, ',')) {
        if (!trimmed(text).empty())
            tensor.shape.push_back(std::strtoll(text.c_str(), nullptr, 10));
    }
    const uint64_t dataStart = headerStart + length;
    if (tensor.byteCount() > size - dataStart)
        fail(inQuotes(name), " is truncated: it lacks values for its shape ",
             shapeText(tensor.shape));
    tensor.readBytes = [read, dataStart](uint64_t offset, std::span<char> buffer) {
        read(dataStart + offset, buffer);
    };
    file.tensors.push_back(std::move(tensor));
}

/// Reads a zip entry at any offset, starting over when asked to go back.
struct EntryCursor {
    std::shared_ptr<ZipReader> archive;
    std::string name;
    ZipReader::Entry entry;

    void read(uint64_t offset, std::span<char> buffer)
    {
        if (offset < entry.position())
            entry = archive->open(name);
        entry.skip(offset - entry.position());
        entry.read(buffer);
    }
};

} // namespace

bool looksLikeNpy(std::string_view start)
{
    return start.starts_with("\x93NUMPY");
}

TensorFile openNpy(const std::filesystem::path& path)
{
    TensorFile file;
    addArray(file, path.stem(),
             bytesOfFile(std::make_shared<std::ifstream>(openForReading(path)), 0),
             std::filesystem::file_size(path));
    return file;
}

TensorFile openNpz(const std::filesystem::path& path)
{
    constexpr std::string_view extension = ".npy";
    const auto archive = std::make_shared<ZipReader>(path);
    // Each array keeps its entry open, with the state of its decompression.
    checkLimit(std::ssize(archive->names()), limit::arrays, "entries");
    TensorFile file;
    for (const std::string& name : archive->names()) {
        if (!name.ends_with(extension))
            continue;
        const auto cursor =
            std::make_shared<EntryCursor>(EntryCursor{archive, name, archive->open(name)});
        addArray(
            file, name.substr(0, name.size() - extension.size()),
            [cursor](uint64_t offset, std::span<char> buffer) { cursor->read(offset, buffer); },
            cursor->entry.size());
    }
    if (file.tensors.empty() && file.skipped.empty())
        fail("this zip archive is not an .npz file: it holds no NumPy array");
    return file;
}

std::string numpyTypeName(std::string_view code)
{
    static const std::map<std::string_view, std::string> names = {
        {"f2", "float16"},   {"f4", "float32"},    {"f8", "float64"}, {"i1", "int8"},
        {"i2", "int16"},     {"i4", "int32"},      {"i8", "int64"},   {"u1", "uint8"},
        {"u2", "uint16"},    {"u4", "uint32"},     {"u8", "uint64"},  {"b1", "bool"},
        {"c8", "complex64"}, {"c16", "complex128"}};
    const auto found = names.find(code);
    return found == names.end() ? "" : found->second;
}

} // namespace moduscope
