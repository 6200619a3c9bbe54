#include "model/base/atomic_folder.h"

#include "model/base/error.h"

namespace moduscope {

AtomicFolder::AtomicFolder(std::filesystem::path folder)
    : m_folder(std::move(folder))
{
    std::error_code error;
    if (std::filesystem::is_regular_file(m_folder, error))
        fail("it is a file, and this format is a folder");
    m_isNew = std::filesystem::create_directory(m_folder, error);
    if (error)
        fail("cannot make the folder: ", causeOf(error.value()));
}

AtomicFolder::~AtomicFolder()
{
    m_files.clear();
    if (std::error_code notEmpty; m_isNew)
        std::filesystem::remove(m_folder, notEmpty);
}

const std::filesystem::path& AtomicFolder::write(const std::string& name,
                                                 const std::function<void(std::ostream&)>& writer)
{
    return inContext(name, [&]() -> const std::filesystem::path& {
        // A link, as in a copy of the Hugging Face cache, leads to a file that others share.
        if (std::error_code ignored; std::filesystem::is_symlink(m_folder / name, ignored))
            fail("it is a link; choose another folder");
        AtomicFile& file = m_files.try_emplace(name, m_folder / name).first->second;
        file.write(writer);
        return file.temporaryPath();
    });
}

void AtomicFolder::write(const std::string& name, const std::string& text)
{
    write(name, [&](std::ostream& stream) { stream << text; });
}

void AtomicFolder::commit()
{
    for (auto& entry : m_files)
        inContext(entry.first, [&] { entry.second.commit(); });
}

} // namespace moduscope
