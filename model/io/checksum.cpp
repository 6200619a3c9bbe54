#include "model/io/checksum.h"

#include "model/io/files.h"

#include <openssl/evp.h>

#include <array>
#include <iomanip>
#include <memory>

namespace moduscope {
namespace {

std::string digestOf(std::istream& file, const Progress& progress)
{
    const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(),
                                                                          EVP_MD_CTX_free);
    bool works = context && EVP_DigestInit_ex(context.get(), EVP_sha256(), nullptr) == 1;
    std::vector<char> piece(size_t{1} << 20);
    while (works && file.read(piece.data(), std::ssize(piece)).gcount() > 0) {
        progress.throwIfCancelled();
        works = EVP_DigestUpdate(context.get(), piece.data(), file.gcount()) == 1;
    }
    std::array<unsigned char, 32> digest = {};
    if (!works || file.bad() || EVP_DigestFinal_ex(context.get(), digest.data(), nullptr) != 1)
        fail("its SHA-256 cannot be computed");
    std::string text;
    for (const int byte : digest)
        text += concat(std::hex, std::setfill('0'), std::setw(2), byte);
    return text;
}

} // namespace

std::string sha256Of(const std::filesystem::path& path, const Progress& progress)
{
    std::ifstream file = openForReading(path);
    return digestOf(file, progress);
}

std::string sha256OfBytes(const std::string& bytes)
{
    std::istringstream stream(bytes);
    return digestOf(stream, {});
}

} // namespace moduscope
