#include "model/base/temporary_folder.h"

#include "model/base/error.h"

#include <cstdlib>
#include <fstream>

namespace moduscope {

TemporaryFolder::TemporaryFolder()
{
    std::error_code error;
    const std::filesystem::path parent = std::filesystem::temp_directory_path(error);
    if (error)
        fail("the folder for temporary files, which TMPDIR names, cannot be used: ",
             lowercase(error.message()));
    std::string name = std::filesystem::absolute(parent) / "moduscope-XXXXXX";
    if (mkdtemp(name.data()) == nullptr)
        fail("cannot make the folder ", name, ": ", causeOf(errno));
    m_path = name;
}

TemporaryFolder::~TemporaryFolder()
{
    std::error_code ignored;
    std::filesystem::remove_all(m_path, ignored);
}

std::string TemporaryFolder::write(std::string_view name, std::string_view text) const
{
    const std::filesystem::path path = m_path / name;
    std::filesystem::create_directories(path.parent_path());
    if (!(std::ofstream(path) << text << std::flush))
        fail("cannot write ", path.string());
    return path;
}

} // namespace moduscope
