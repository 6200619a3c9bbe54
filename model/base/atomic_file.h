#pragma once

#include <filesystem>
#include <fstream>
#include <functional>

namespace moduscope {

/// A file that appears under its name whole or not at all. Until commit() it is a temporary file
/// in the same folder, which the destructor removes.
class AtomicFile {
public:
    /// Throws Error when the target cannot be written, so make it before any long work.
    explicit AtomicFile(const std::filesystem::path& target);
    ~AtomicFile();
    AtomicFile(const AtomicFile&) = delete;
    AtomicFile& operator=(const AtomicFile&) = delete;

    /// Lets `writer` produce the content, and has it on the disk before returning.
    void write(const std::function<void(std::ostream&)>& writer);
    /// Where the content can be read back for checking, or written by another program.
    const std::filesystem::path& temporaryPath() const { return m_temporary; }
    void commit();

private:
    std::filesystem::path m_target;
    std::filesystem::path m_temporary;
    int m_descriptor = -1;
    bool m_isOnDisk = false;
};

/// Copies a file so, and makes the target's folder. Returns false if it cannot, since a cache that
/// cannot be written only costs time.
bool copyIntoCache(const std::filesystem::path& source, const std::filesystem::path& target);

} // namespace moduscope
