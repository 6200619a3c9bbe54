#pragma once

#include "model/base/atomic_file.h"

#include <map>

namespace moduscope {

/// Files that appear in a folder only once all are written. Its other files stay.
class AtomicFolder {
public:
    /// Makes the folder if need be. The destructor removes it again unless something was committed.
    explicit AtomicFolder(std::filesystem::path folder);
    ~AtomicFolder();
    AtomicFolder(const AtomicFolder&) = delete;
    AtomicFolder& operator=(const AtomicFolder&) = delete;

    const std::filesystem::path& path() const { return m_folder; }
    bool has(const std::string& name) const { return m_files.contains(name); }
    /// Returns where the content can be read back.
    const std::filesystem::path& write(const std::string& name,
                                       const std::function<void(std::ostream&)>& writer);
    void write(const std::string& name, const std::string& text);
    void commit();

private:
    std::filesystem::path m_folder;
    bool m_isNew = false;
    std::map<std::string, AtomicFile> m_files;
};

} // namespace moduscope
