#include "model/runtime/page_keeper.h"

#include <c10/core/CPUAllocator.h>
#include <malloc.h>
#include <sys/mman.h>

#include <atomic>
#include <bit>

namespace moduscope {
namespace {

/// LibTorch's allocator, and a hint to the kernel. Blocks of either may be freed by the other.
class HugePageAllocator : public c10::Allocator {
public:
    /// Installs it for good: tensors keep a pointer to their allocator.
    static HugePageAllocator& installed()
    {
        static auto* const allocator = new HugePageAllocator;
        return *allocator;
    }

    c10::DataPtr allocate(size_t bytes) override
    {
        constexpr uintptr_t hugePage = 2 << 20;
        c10::DataPtr block = m_plain->allocate(bytes);
        if (users > 0 && bytes >= hugePage) {
            const auto start = std::bit_cast<uintptr_t>(block.get());
            const uintptr_t first = start / hugePage * hugePage;
            const uintptr_t end = (start + bytes + hugePage - 1) / hugePage * hugePage;
            madvise(std::bit_cast<void*>(first), end - first, MADV_HUGEPAGE);
        }
        return block;
    }

    c10::DeleterFnPtr raw_deleter() const override { return m_plain->raw_deleter(); }
    void copy_data(void* target, const void* source, size_t bytes) const override
    {
        m_plain->copy_data(target, source, bytes);
    }

    std::atomic<int> users = 0;

private:
    HugePageAllocator() { c10::SetCPUAllocator(this); }

    c10::Allocator* m_plain = c10::GetCPUAllocator();
};

} // namespace

PageKeeper::PageKeeper()
{
    ++HugePageAllocator::installed().users;
#ifdef __GLIBC__
    // The largest threshold that glibc takes. It gets there by itself once such a block is freed.
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, INT32_MAX);
    // This much padding keeps it from unmapping a thread's emptied heaps.
    mallopt(M_TOP_PAD, 64 << 20);
#endif
}

PageKeeper::~PageKeeper()
{
    if (--HugePageAllocator::installed().users > 0)
        return;
#ifdef __GLIBC__
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    mallopt(M_TOP_PAD, 128 << 10);
    malloc_trim(0);
#endif
}

} // namespace moduscope
