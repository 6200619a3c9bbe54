#include "model/base/mapped_file.h"

#include "model/base/files.h"

#include <array>
#include <atomic>
#include <csignal>
#include <fcntl.h>
#include <mutex>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

namespace moduscope {
namespace {

/// A live mapping. The signal handler reads these, so they are atomics in a table that never moves.
struct Region {
    std::atomic<char*> begin = nullptr;
    std::atomic<size_t> size = 0;
    std::atomic<bool> hasFaulted = false;
};

std::array<Region, 4096> regions;
std::atomic<size_t> regionsInUse = 0;
std::mutex registration;
struct sigaction previousHandler = {};
const auto pageSize = size_t(sysconf(_SC_PAGESIZE));

Region* regionAt(const void* address)
{
    for (size_t i = 0; i < regionsInUse; ++i) {
        const char* begin = regions[i].begin;
        if (begin != nullptr && uintptr_t(address) - uintptr_t(begin) < regions[i].size)
            return &regions[i];
    }
    return nullptr;
}

/// Puts zeros where the file has gone, and lets the instruction that faulted try again.
void onBusError(int /*signal*/, siginfo_t* info, void* /*context*/)
{
    if (Region* region = regionAt(info->si_addr)) {
        const size_t offset =
            size_t(static_cast<char*>(info->si_addr) - region->begin) / pageSize * pageSize;
        region->hasFaulted = true;
        if (mmap(region->begin + offset, region->size - offset, PROT_READ,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0)
            != MAP_FAILED)
            return;
    }
    sigaction(SIGBUS, &previousHandler, nullptr);
    raise(SIGBUS);
}

/// The index of the new region, or the size of the table if it is full.
size_t addRegion(char* begin, size_t size)
{
    const std::scoped_lock lock(registration);
    if (regionsInUse == 0) {
        struct sigaction action = {};
        action.sa_sigaction = onBusError;
        action.sa_flags = SA_SIGINFO;
        sigaction(SIGBUS, &action, &previousHandler);
    }
    size_t index = 0;
    while (index < regions.size() && regions[index].begin != nullptr)
        ++index;
    if (index < regions.size()) {
        regions[index].size = size;
        regions[index].hasFaulted = false;
        regions[index].begin = begin;
        regionsInUse = std::max<size_t>(regionsInUse, index + 1);
    }
    return index;
}

} // namespace

MappedFile::MappedFile(const std::filesystem::path& path)
    : m_path(path)
{
    openForReading(path); // for its messages
    m_descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    struct stat status = {};
    void* begin = MAP_FAILED;
    if (m_descriptor >= 0 && fstat(m_descriptor, &status) == 0)
        begin = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, m_descriptor, 0);
    if (begin == MAP_FAILED) {
        const std::string cause = causeOf(errno);
        ::close(m_descriptor);
        fail("it cannot be mapped into memory: ", cause);
    }
    m_bytes = {static_cast<char*>(begin), size_t(status.st_size)};
    m_modified = status.st_mtim;
    m_region = addRegion(static_cast<char*>(begin), m_bytes.size());
    if (m_region == regions.size()) {
        munmap(begin, m_bytes.size());
        ::close(m_descriptor);
        fail("more than ", regions.size(), " files would be open at once");
    }
}

MappedFile::~MappedFile()
{
    munmap(regions[m_region].begin.exchange(nullptr), m_bytes.size());
    ::close(m_descriptor);
}

bool MappedFile::isUnchanged() const
{
    struct stat status = {};
    return !regions[m_region].hasFaulted && fstat(m_descriptor, &status) == 0
        && size_t(status.st_size) == m_bytes.size() && status.st_mtim.tv_sec == m_modified.tv_sec
        && status.st_mtim.tv_nsec == m_modified.tv_nsec;
}

void MappedFile::verify(const Progress& progress) const
{
    constexpr size_t pieceSize = size_t{16} << 20;
    for (const Checked& part : m_checked) {
        uLong checksum = 0;
        for (size_t offset = 0; offset < part.bytes.size(); offset += pieceSize) {
            progress.throwIfCancelled();
            const std::string_view piece = part.bytes.substr(offset, pieceSize);
            checksum =
                crc32_z(checksum, reinterpret_cast<const Bytef*>(piece.data()), piece.size());
            release(piece.data(), piece.size());
        }
        if (checksum != part.checksum)
            fail("the archive is damaged: ", part.name, " does not match its checksum");
    }
}

void MappedFile::release(const void* first, size_t count)
{
    if (const Region* region = count >= pageSize ? regionAt(first) : nullptr) {
        const auto offset = size_t(static_cast<const char*>(first) - region->begin);
        const size_t lead = offset % pageSize;
        madvise(region->begin + offset - lead, std::min(count, region->size - offset) + lead,
                MADV_DONTNEED);
    }
}

} // namespace moduscope
