#include "model/base/checksum.h"

#include "model/base/files.h"

#include <openssl/evp.h>

#include <array>

namespace moduscope {
namespace {

void require(bool works)
{
    if (!works)
        fail("its SHA-256 cannot be computed");
}

} // namespace

Checksum::Checksum()
    : m_context(EVP_MD_CTX_new(), EVP_MD_CTX_free)
{
    require(m_context && EVP_DigestInit_ex(m_context.get(), EVP_sha256(), nullptr) == 1);
}

Checksum& Checksum::add(std::string_view bytes)
{
    require(EVP_DigestUpdate(m_context.get(), bytes.data(), bytes.size()) == 1);
    return *this;
}

Checksum& Checksum::addFile(const std::filesystem::path& path, const Progress& progress)
{
    std::ifstream file = openForReading(path);
    std::array<char, 1 << 16> piece;
    while (file.read(piece.data(), piece.size()).gcount() > 0) {
        progress.throwIfCancelled();
        add({piece.data(), size_t(file.gcount())});
    }
    require(!file.bad());
    return *this;
}

std::string Checksum::text()
{
    constexpr std::string_view digits = "0123456789abcdef";
    std::array<unsigned char, 32> digest = {};
    require(EVP_DigestFinal_ex(m_context.get(), digest.data(), nullptr) == 1);
    std::string result;
    for (const unsigned char byte : digest)
        result += {digits[byte / 16], digits[byte % 16]};
    return result;
}

uint64_t Checksum::number()
{
    return std::stoull(text().substr(0, 16), nullptr, 16);
}

std::string sha256Of(const std::filesystem::path& path, const Progress& progress)
{
    return Checksum().addFile(path, progress).text();
}

std::string sha256OfBytes(std::string_view bytes)
{
    return Checksum().add(bytes).text();
}

} // namespace moduscope
