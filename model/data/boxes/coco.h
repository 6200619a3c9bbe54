#pragma once

#include "model/data/boxes/box_annotations.h"
#include "model/data/labels/label_map.h"

namespace moduscope {

/// What a file holds, going by how it starts.
enum class CocoContent { None, Annotations, Results };
/// Never throws.
CocoContent cocoContentOf(const std::filesystem::path& path);

/// The images come by ascending id, as pycocotools takes them, and their folder is left open.
BoxAnnotations readCocoAnnotations(const std::filesystem::path& path, const Progress& progress);

/// Detections in those images. Their classes are indices into the categories, after
/// `map` has been applied to their ids.
std::vector<Object> readCocoResults(const std::filesystem::path& path, const BoxAnnotations& truth,
                                    const LabelMap& map, const Progress& progress);

} // namespace moduscope
