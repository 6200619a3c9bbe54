#pragma once

#include "model/base/text.h"

#include <filesystem>
#include <memory>
#include <span>

struct zip;
struct zip_file;

namespace moduscope {

/// Reads a zip archive. One thread at a time, entries included.
class ZipReader {
public:
    /// One entry, read from its start onwards. It must not outlive the reader.
    class Entry {
    public:
        uint64_t size() const { return m_size; }
        uint64_t position() const { return m_position; }
        /// Fills `buffer` or throws Error. Reading the last byte verifies the checksum.
        void read(std::span<char> buffer);
        void skip(uint64_t count);

    private:
        friend class ZipReader;
        std::shared_ptr<zip_file> m_file;
        std::string m_name;
        uint64_t m_size = 0;
        uint64_t m_position = 0;
        bool m_hasChecksum = false;
    };

    struct Status {
        uint64_t size = 0;
        /// 0 where PyTorch was told to leave it out.
        uint32_t checksum = 0;
        bool isCompressed = false;
    };

    static bool looksLikeZip(std::string_view start) { return start.starts_with("PK\x03\x04"); }

    explicit ZipReader(const std::filesystem::path& path);
    /// For an archive within another, which PyTorch never compresses. Its size is checked.
    static ZipReader ofBytes(std::string bytes);

    /// PyTorch puts everything into one folder named after the file. Afterwards names are
    /// relative to it.
    void enterTopFolder();

    /// For an archive whose entries are held in memory: throws Error if they are far larger than
    /// the file, as compressed and overlapping ones can be.
    void checkUnpackedSize() const;

    const Strings& names() const { return m_names; }
    bool contains(const std::string& name) const;
    Status status(const std::string& name) const;
    Entry open(const std::string& name) const;
    std::string read(const std::string& name) const;
    /// Throws Error unless the entry matches its checksum.
    void verify(const std::string& name) const;

private:
    /// `archive` is null if it could not be opened. `bytes` are kept for as long as it is.
    ZipReader(zip* archive, uint64_t fileSize, const std::shared_ptr<const std::string>& bytes);

    void checkUnpackedSize(int64_t compression) const;

    std::shared_ptr<zip> m_archive;
    uint64_t m_fileSize = 0;
    std::string m_prefix;
    Strings m_names;
};

} // namespace moduscope
