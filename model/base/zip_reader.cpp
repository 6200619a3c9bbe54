#include "model/base/zip_reader.h"

#include "model/base/error.h"
#include "model/base/limits.h"

#include <zip.h>

#include <algorithm>

namespace moduscope {

void ZipReader::Entry::read(std::span<char> buffer)
{
    if (buffer.size() > m_size - m_position)
        fail("the archive is damaged: ", m_name, " is shorter than it should be");
    bool intact = zip_fread(m_file.get(), buffer.data(), buffer.size()) == std::ssize(buffer);
    m_position += buffer.size();
    if (char beyond = 0; intact && m_position == m_size && m_hasChecksum)
        intact = zip_fread(m_file.get(), &beyond, 1) == 0;
    if (!intact)
        fail("the archive is damaged: ", m_name, ": ", zip_file_strerror(m_file.get()));
}

void ZipReader::Entry::skip(uint64_t count)
{
    std::vector<char> discarded(std::min<uint64_t>(count, uint64_t{1} << 20));
    while (count > 0) {
        const uint64_t step = std::min<uint64_t>(count, discarded.size());
        read({discarded.data(), step});
        count -= step;
    }
}

ZipReader::ZipReader(const std::filesystem::path& path)
    : ZipReader(zip_open(path.c_str(), ZIP_RDONLY, nullptr), std::filesystem::file_size(path),
                nullptr)
{
}

ZipReader ZipReader::ofBytes(std::string bytes)
{
    const auto kept = std::make_shared<const std::string>(std::move(bytes));
    zip_source_t* source = zip_source_buffer_create(kept->data(), kept->size(), 0, nullptr);
    zip* archive = zip_open_from_source(source, ZIP_RDONLY, nullptr);
    if (archive == nullptr)
        zip_source_free(source);
    ZipReader reader(archive, kept->size(), kept);
    reader.checkUnpackedSize(1);
    return reader;
}

ZipReader::ZipReader(zip* archive, uint64_t fileSize,
                     const std::shared_ptr<const std::string>& bytes)
    : m_fileSize(fileSize)
{
    if (archive == nullptr)
        fail("the archive is truncated or damaged: its table of contents cannot be read");
    m_archive.reset(archive, [bytes](zip* open) { zip_discard(open); });
    for (zip_int64_t index = 0; index < zip_get_num_entries(archive, 0); ++index) {
        const char* name = zip_get_name(archive, index, 0);
        if (name != nullptr && !std::string_view(name).ends_with('/'))
            m_names.emplace_back(name);
    }
}

void ZipReader::enterTopFolder()
{
    if (m_names.empty())
        return;
    const std::string prefix = m_names.front().substr(0, m_names.front().find('/') + 1);
    if (!std::ranges::all_of(m_names, [&](const auto& name) { return name.starts_with(prefix); }))
        return;
    m_prefix += prefix;
    for (std::string& name : m_names)
        name.erase(0, prefix.size());
}

void ZipReader::checkUnpackedSize() const
{
    checkUnpackedSize(limit::compression);
}

void ZipReader::checkUnpackedSize(int64_t compression) const
{
    Allowance bytes(limit::growthBytes + compression * int64_t(m_fileSize), "bytes once unpacked",
                    "the archive");
    // By index, since two entries can have one name.
    for (zip_int64_t index = 0; index < zip_get_num_entries(m_archive.get(), 0); ++index) {
        if (zip_stat_t status; zip_stat_index(m_archive.get(), index, 0, &status) == 0)
            bytes.spend(int64_t(std::min<uint64_t>(status.size, INT64_MAX)));
    }
}

bool ZipReader::contains(const std::string& name) const
{
    return zip_name_locate(m_archive.get(), (m_prefix + name).c_str(), 0) >= 0;
}

ZipReader::Status ZipReader::status(const std::string& name) const
{
    constexpr uint64_t bestDeflateRatio = 1032;
    zip_stat_t status;
    if (zip_stat(m_archive.get(), (m_prefix + name).c_str(), 0, &status) != 0)
        fail("the archive is incomplete: it has no ", name);
    // Callers allocate size() bytes, so it must be one that the file could really hold.
    const uint64_t ratio = status.comp_method == ZIP_CM_STORE ? 1 : bestDeflateRatio;
    if (status.size / ratio > m_fileSize)
        fail("the archive is damaged: ", name, " claims an impossible size");
    return {status.size, status.crc, status.comp_method != ZIP_CM_STORE};
}

ZipReader::Entry ZipReader::open(const std::string& name) const
{
    const Status stored = status(name);
    zip_file* file = zip_fopen(m_archive.get(), (m_prefix + name).c_str(), 0);
    if (file == nullptr)
        fail("the archive is damaged: ", name, ": ", zip_strerror(m_archive.get()));

    Entry entry;
    entry.m_file.reset(file, zip_fclose);
    entry.m_name = name;
    entry.m_size = stored.size;
    entry.m_hasChecksum = stored.checksum != 0;
    return entry;
}

void ZipReader::verify(const std::string& name) const
{
    Entry entry = open(name);
    entry.skip(entry.size());
}

std::string ZipReader::read(const std::string& name) const
{
    Entry entry = open(name);
    std::string bytes(entry.size(), '\0');
    entry.read(bytes);
    return bytes;
}

} // namespace moduscope
