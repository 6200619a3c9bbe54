#pragma once

#include <filesystem>
#include <functional>
#include <ostream>
#include <string>
#include <vector>

namespace moduscope {

/// Gives some content piece by piece, and then nothing.
using Pieces = std::function<std::string()>;

Pieces piecesOfText(std::string text);
/// The file is opened with the first piece. Errors name it.
Pieces piecesOfFile(const std::filesystem::path& path);

struct ZipEntry {
    std::string name;
    Pieces content;
};

/// Writes an uncompressed archive to a stream that can seek, and holds one piece at a time. Throws
/// what the entries do.
void writeZip(std::vector<ZipEntry> entries, std::ostream& stream);

} // namespace moduscope
