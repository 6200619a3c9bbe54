#pragma once

#include "model/base/progress.h"

#include <filesystem>
#include <vector>

namespace moduscope {

/// A file mapped read-only into memory, so that only the parts that are read cost anything.
///
/// Another program may change or shorten the file meanwhile. Reading past its new end then gives
/// zeros instead of SIGBUS, so whoever has read from it must ask isUnchanged() before using the
/// result.
class MappedFile {
public:
    /// A stretch of the file with a known CRC-32.
    struct Checked {
        std::string name;
        std::string_view bytes;
        uint32_t checksum = 0;
    };

    explicit MappedFile(const std::filesystem::path& path);
    ~MappedFile();
    MappedFile(const MappedFile&) = delete;
    MappedFile& operator=(const MappedFile&) = delete;

    const std::filesystem::path& path() const { return m_path; }
    std::string_view bytes() const { return m_bytes; }
    /// Renaming, deleting or replacing the file does no harm: the mapping keeps the old one.
    bool isUnchanged() const;

    void addChecksum(Checked part) { m_checked.push_back(std::move(part)); }
    /// Reads all parts that have a checksum. Throws Error for the first that does not match.
    void verify(const Progress& progress) const;

    /// Gives back the memory of bytes that have been read, if they lie in a mapped file. They
    /// stay readable.
    static void release(const void* first, size_t count);

private:
    std::filesystem::path m_path;
    int m_descriptor = -1;
    std::string_view m_bytes;
    timespec m_modified = {};
    size_t m_region = 0;
    std::vector<Checked> m_checked;
};

} // namespace moduscope
