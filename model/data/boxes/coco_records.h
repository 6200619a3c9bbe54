#pragma once

#include "model/base/progress.h"

#include <filesystem>
#include <optional>

namespace moduscope {

/// What is of use in one image, category, annotation or result of a COCO file.
struct CocoRecord {
    /// The key of the list that it is in. Empty where the whole file is the list.
    std::string list;
    /// In that list, from 1.
    int64_t number = 0;
    /// Ids are JSON, since some are text. A number has the same text however it was written.
    std::string id;
    std::string imageId;
    std::string categoryId;
    /// Of the category, or the image's file.
    std::string name;
    std::vector<double> box;
    std::optional<double> score;
    double width = 0;
    double height = 0;
    bool isCrowd = false;
};

/// Goes through the file without holding its polygons, which are most of it.
void forEachCocoRecord(const std::filesystem::path& path, const Progress& progress,
                       const std::function<void(const CocoRecord&)>& visit);

} // namespace moduscope
