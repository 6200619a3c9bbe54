#pragma once

#include <filesystem>
#include <fstream>

namespace moduscope {

// Errors from this folder give the cause alone. Callers add the file's name with inContext().

/// Throws Error for anything but a regular file with something in it.
std::ifstream openForReading(const std::filesystem::path& path);

/// The first `limit` bytes, or the whole file if it is shorter.
std::string readStart(const std::filesystem::path& path, size_t limit);

/// A text file as UTF-8, which it must be unless a byte order mark names another form of Unicode.
/// Throws Error, naming the encoding and the line, for bytes that do not fit.
std::string readText(const std::filesystem::path& path, size_t limit = size_t{64} << 20);

inline constexpr std::string_view parquetDescription = "a Parquet file";
inline constexpr std::string_view workbookDescription = "an Excel .xlsx workbook or a file like it";

/// What a file that starts like this is, if it is something that people open by mistake:
/// "a Git LFS pointer, ...". Empty otherwise.
std::string describeForeign(std::string_view start);

} // namespace moduscope
