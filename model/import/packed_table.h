#pragma once

#include "model/base/progress.h"
#include "model/base/temporary_folder.h"
#include "model/base/text.h"

#include <map>

namespace moduscope {

/// In bytes of text.
inline constexpr size_t largestTable = size_t{1} << 30;

/// Whether a file is Parquet or an Excel workbook, going by its content.
bool isPackedTable(const std::filesystem::path& path);

/// Such a file as Python has read it.
struct UnpackedTable {
    /// With `isData`, Parquet becomes JSON Lines, which keep its lists and name its images.
    UnpackedTable(const std::filesystem::path& path, bool isData, const Progress& progress);

    /// CSV, unless it is JSON Lines.
    std::string text;
    /// It has the images. Null if there are none.
    std::shared_ptr<const TemporaryFolder> images;
    /// By column, what the metadata of a Hugging Face data set calls its ids.
    std::map<std::string, Strings> classNames;
    Strings notes;
};

/// What readText() gives, or the CSV of a packed table.
std::string readTableText(const std::filesystem::path& path);

} // namespace moduscope
