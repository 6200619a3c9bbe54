#include "model/base/atomic_file.h"

#include "model/base/error.h"
#include "model/base/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <mutex>
#include <random>
#include <set>

namespace moduscope {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view temporaryStart = ".moduscope-";
constexpr std::string_view temporaryEnd = ".tmp";

[[noreturn]] void failToWrite(int code)
{
    fail("cannot write there: ", causeOf(code));
}

/// Remembers the first failed write and swallows the rest. LibTorch's archive writers finish in
/// their destructors, where a second failure would end the process.
class DescriptorBuffer : public std::streambuf {
public:
    explicit DescriptorBuffer(int descriptor)
        : m_descriptor(descriptor)
    {
    }

    int error() const { return m_error; }

protected:
    std::streamsize xsputn(const char* bytes, std::streamsize count) override
    {
        for (std::streamsize done = 0; done < count && m_error == 0;) {
            const ssize_t written = ::write(m_descriptor, bytes + done, size_t(count - done));
            if (written >= 0)
                done += written;
            else if (errno != EINTR)
                m_error = errno;
        }
        return count;
    }

    int_type overflow(int_type letter) override
    {
        const char byte = traits_type::to_char_type(letter);
        xsputn(&byte, 1);
        return traits_type::not_eof(letter);
    }

    pos_type seekoff(off_type offset, std::ios::seekdir from, std::ios::openmode) override
    {
        const int whence = from == std::ios::beg ? SEEK_SET
            : from == std::ios::cur              ? SEEK_CUR
                                                 : SEEK_END;
        return ::lseek(m_descriptor, offset, whence);
    }

private:
    int m_descriptor;
    int m_error = 0;
};

/// A writer that was killed has left its temporary file, which may be huge. A living one holds a
/// lock on it, from a moment after making it.
void removeLeftovers(const fs::path& folder)
{
    const auto longAgo = fs::file_time_type::clock::now() - std::chrono::minutes(1);
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
        const std::string name = entry->path().filename();
        std::error_code ignored;
        if (!name.starts_with(temporaryStart) || !name.ends_with(temporaryEnd)
            || entry->last_write_time(ignored) > longAgo)
            continue;
        const int descriptor =
            ::open(entry->path().c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        if (descriptor < 0)
            continue;
        if (::flock(descriptor, LOCK_EX | LOCK_NB) == 0)
            fs::remove(entry->path(), ignored);
        ::close(descriptor);
    }
}

/// Listing a large folder for each of many files would take far longer than writing them.
bool isFirstWriteIn(const fs::path& folder)
{
    static std::mutex mutex;
    static std::set<fs::path> folders;
    const std::scoped_lock lock(mutex);
    return folders.insert(folder).second;
}

} // namespace

AtomicFile::AtomicFile(const fs::path& target)
{
    std::error_code error;
    // Resolving links replaces the file that a link points to rather than the link.
    m_target = fs::weakly_canonical(fs::absolute(target, error), error);
    if (error)
        failToWrite(error.value());
    const fs::file_status existing = fs::status(m_target, error);
    if (fs::exists(existing) && !fs::is_regular_file(existing))
        fail(fs::is_directory(existing) ? "it is a folder" : "it is not a regular file");
    if (fs::exists(existing) && ::access(m_target.c_str(), W_OK) != 0)
        failToWrite(errno);
    if (!fs::is_directory(m_target.parent_path(), error))
        fail("the folder ", m_target.parent_path().string(), " does not exist");

    if (isFirstWriteIn(m_target.parent_path()))
        removeLeftovers(m_target.parent_path());
    m_temporary =
        m_target.parent_path() / concat(temporaryStart, std::random_device()(), temporaryEnd);
    m_descriptor = ::open(m_temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (m_descriptor < 0)
        failToWrite(errno);
    ::flock(m_descriptor, LOCK_EX | LOCK_NB); // where that fails, so does removeLeftovers()
    if (fs::exists(existing))
        fs::permissions(m_temporary, existing.permissions(), error);
}

AtomicFile::~AtomicFile()
{
    ::close(m_descriptor);
    std::error_code ignored;
    fs::remove(m_temporary, ignored);
}

void AtomicFile::write(const std::function<void(std::ostream&)>& writer)
{
    DescriptorBuffer buffer(m_descriptor);
    std::ostream stream(&buffer);
    writer(stream);
    if (buffer.error() != 0)
        failToWrite(buffer.error());
    if (::fsync(m_descriptor) != 0)
        failToWrite(errno);
    m_isOnDisk = true;
}

void AtomicFile::commit()
{
    if (!m_isOnDisk && ::fsync(m_descriptor) != 0)
        failToWrite(errno);
    std::error_code error;
    fs::rename(m_temporary, m_target, error);
    if (error)
        failToWrite(error.value());
    // Until its folder is on the disk too, a power cut would bring the old file back.
    if (const int folder = ::open(m_target.parent_path().c_str(), O_RDONLY | O_CLOEXEC);
        folder >= 0) {
        ::fsync(folder);
        ::close(folder);
    }
}

bool copyIntoCache(const std::filesystem::path& source, const std::filesystem::path& target)
{
    try {
        std::filesystem::create_directories(target.parent_path());
        AtomicFile file(target);
        file.write([&](std::ostream& stream) { stream << openForReading(source).rdbuf(); });
        file.commit();
        return true;
    } catch (const std::exception&) {
        return false;
    }
}

} // namespace moduscope
