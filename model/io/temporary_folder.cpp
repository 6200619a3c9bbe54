#include "model/io/temporary_folder.h"

#include "model/core/error.h"

#include <cstdlib>

namespace moduscope {

TemporaryFolder::TemporaryFolder()
{
    std::string name =
        std::filesystem::absolute(std::filesystem::temp_directory_path()) / "moduscope-XXXXXX";
    if (mkdtemp(name.data()) == nullptr)
        fail("cannot make the folder ", name, ": ", std::generic_category().message(errno));
    m_path = name;
}

TemporaryFolder::~TemporaryFolder()
{
    std::error_code ignored;
    std::filesystem::remove_all(m_path, ignored);
}

} // namespace moduscope
