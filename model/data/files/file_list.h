#pragma once

#include "model/data/table/column_roles.h"

namespace moduscope {

/// Whether the model's input is shaped like images, or else its first kernel is.
bool takesImages(const Network& network);

/// A list whose columns are set apart by spaces, such as "n01440764/1.JPEG 0". Nothing for any
/// other text.
std::optional<Table> tableOfSpacedList(std::string_view text);

/// The folder in which the images or sounds of a column are, with or without their extension in its
/// cells. It is that of the options, or else one beside the list. Nothing if none has them. Throws
/// Error if several do.
std::optional<std::filesystem::path> findImageFolder(const Columns& columns, size_t column,
                                                     const DataRequest& request);

/// Likewise, but throws Error if none has them.
std::filesystem::path requireImageFolder(const Columns& columns, size_t column,
                                         const DataRequest& request);

/// The file in `folder` that a cell names, relative to that or absolute. Empty if there is none.
std::string fileNamedBy(const std::filesystem::path& folder, std::string cell);

/// Images, sounds, or images with their masks. Without any labels, each file's folder is its class.
std::shared_ptr<Dataset> openFileList(const Columns& columns, const ColumnRoles& roles,
                                      const DataRequest& request);

} // namespace moduscope
