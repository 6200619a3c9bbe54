#include "tests/fuzz/bundle.h"

#include <zlib.h>

#include <cstdint>

namespace moduscope::fuzz {
namespace {

constexpr std::string_view separator = "\n@@";

void put(std::string& bytes, uint64_t number, int width)
{
    for (int byte = 0; byte < width; ++byte)
        bytes += char(number >> (8 * byte));
}

/// What the header before an entry and its line in the table of contents have in common.
std::string description(const Entry& entry)
{
    std::string bytes;
    put(bytes, 20, 2); // the version needed
    put(bytes, 0, 8);  // flags, no compression, time and date
    put(bytes, crc32_z(0, reinterpret_cast<const Bytef*>(entry.bytes.data()), entry.bytes.size()),
        4);
    put(bytes, entry.bytes.size(), 4);
    put(bytes, entry.bytes.size(), 4);
    put(bytes, entry.name.size(), 2);
    put(bytes, 0, 2); // no extra field
    return bytes;
}

} // namespace

Bundle unbundle(std::string_view input)
{
    Bundle bundle;
    if (!input.starts_with(separator.substr(1)))
        return bundle;
    for (size_t start = separator.size() - 1; start <= input.size();) {
        const size_t end = std::min(input.find(separator, start), input.size());
        const std::string_view part = input.substr(start, end - start);
        const size_t lineEnd = std::min(part.find('\n'), part.size());
        bundle.push_back({std::string(part.substr(0, lineEnd)),
                          std::string(part.substr(std::min(lineEnd + 1, part.size())))});
        start = end + separator.size();
    }
    return bundle;
}

std::string bundled(const Bundle& bundle)
{
    std::string input;
    for (const Entry& entry : bundle)
        input.append(separator.substr(input.empty() ? 1 : 0))
            .append(entry.name + '\n' + entry.bytes);
    return input;
}

std::string fileOf(std::string_view input)
{
    const Bundle bundle = unbundle(input);
    if (bundle.empty())
        return std::string(input);
    std::string zip;
    std::string contents;
    for (const Entry& entry : bundle) {
        const std::string common = description(entry);
        contents.append("PK\x01\x02");
        put(contents, 20, 2);                     // the version that made it
        contents.append(common).append(10, '\0'); // comment, disk and attributes
        put(contents, zip.size(), 4);
        contents.append(entry.name);
        zip.append("PK\x03\x04").append(common).append(entry.name).append(entry.bytes);
    }
    const size_t start = zip.size();
    zip.append(contents).append("PK\x05\x06").append(4, '\0');
    put(zip, bundle.size(), 2);
    put(zip, bundle.size(), 2);
    put(zip, contents.size(), 4);
    put(zip, start, 4);
    put(zip, 0, 2);
    return zip;
}

} // namespace moduscope::fuzz
