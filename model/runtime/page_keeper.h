#pragma once

namespace moduscope {

/// While one exists, freed memory stays with the process, and large tensors get huge pages.
/// Otherwise every activation comes as fresh pages from the kernel, which takes as long as
/// computing it.
class PageKeeper {
public:
    PageKeeper();
    ~PageKeeper();
    PageKeeper(const PageKeeper&) = delete;
    PageKeeper& operator=(const PageKeeper&) = delete;
};

} // namespace moduscope
