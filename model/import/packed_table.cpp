#include "model/import/packed_table.h"

#include "model/base/files.h"
#include "model/base/json.h"
#include "model/import/python.h"

namespace moduscope {

bool isPackedTable(const std::filesystem::path& path)
{
    const std::string kind = describeForeign(readStart(path, 4096));
    return kind == parquetDescription || kind == workbookDescription;
}

UnpackedTable::UnpackedTable(const std::filesystem::path& path, bool isData,
                             const Progress& progress)
{
    const auto folder = std::make_shared<const TemporaryFolder>();
    const PythonRemarks remarks = runInPython({.words = {"--table", std::filesystem::absolute(path),
                                                         folder->path(), isData ? "data" : "csv"},
                                               .isResident = true},
                                              progress);
    const auto result = parseJson<nlohmann::json>(remarks.result);
    text = readText(folder->file("table"), largestTable);
    result.at("class_names").get_to(classNames);
    notes = remarks.notes;
    if (result.at("has_images"))
        images = folder;
}

std::string readTableText(const std::filesystem::path& path)
{
    return isPackedTable(path) ? UnpackedTable(path, false, {}).text : readText(path, largestTable);
}

} // namespace moduscope
