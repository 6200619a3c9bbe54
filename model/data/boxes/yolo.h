#pragma once

#include "model/data/boxes/box_annotations.h"

namespace moduscope {

/// Whether it is named like a `data.yaml`, or is a folder with `images/` and text files in
/// `labels/`.
bool looksLikeYolo(const std::filesystem::path& path);

/// Of a `data.yaml` it takes the images for validation, or else for testing or training. Nothing
/// that the file says is downloaded or run.
BoxAnnotations readYolo(const std::filesystem::path& path, const Progress& progress);

} // namespace moduscope
