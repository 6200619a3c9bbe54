#pragma once

#include <filesystem>

namespace moduscope {

/// A private folder that is removed with all in it.
class TemporaryFolder {
public:
    TemporaryFolder();
    ~TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;

    const std::filesystem::path& path() const { return m_path; }
    std::string file(std::string_view name) const { return m_path / name; }
    /// Makes a file, and the folders that it is in. Returns its path.
    std::string write(std::string_view name, std::string_view text) const;

private:
    std::filesystem::path m_path;
};

} // namespace moduscope
