#pragma once

#include "model/base/progress.h"

#include <filesystem>
#include <memory>
#include <string>

struct evp_md_ctx_st;

namespace moduscope {

/// The SHA-256 of all that is added. Asking for the result ends it.
class Checksum {
public:
    Checksum();

    Checksum& add(std::string_view bytes);
    Checksum& addFile(const std::filesystem::path& path, const Progress& progress = {});
    /// As `sha256sum` prints it.
    std::string text();
    /// Its first eight bytes.
    uint64_t number();

private:
    std::shared_ptr<evp_md_ctx_st> m_context;
};

std::string sha256Of(const std::filesystem::path& path, const Progress& progress = {});
std::string sha256OfBytes(std::string_view bytes);

} // namespace moduscope
