#pragma once

#include "model/data/table/columns.h"

namespace moduscope {

/// Whether the model's input is shaped like images, or else its first kernel is.
bool takesImages(const Network& network);

/// A list whose columns are set apart by spaces, such as "n01440764/1.JPEG 0". Nothing for any
/// other text.
std::optional<Table> tableOfSpacedList(std::string_view text);

/// The folder in which the images of a column are, with or without their extension in its cells.
/// It is that of the options, or else one beside the list. Nothing if none has them. Throws Error
/// if several do.
std::optional<std::filesystem::path> findImageFolder(const Columns& columns, size_t column,
                                                     const DataRequest& request);

std::shared_ptr<Dataset> openMaskList(const Columns& columns, size_t images, size_t masks,
                                      const std::string& description, const DataRequest& request);

/// Without a column of `labels`, each image's folder is its class.
std::shared_ptr<Dataset> openImageList(const Columns& columns, size_t images,
                                       std::optional<size_t> labels, const std::string& description,
                                       const DataRequest& request);

} // namespace moduscope
