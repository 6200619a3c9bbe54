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

private:
    std::filesystem::path m_path;
};

} // namespace moduscope
