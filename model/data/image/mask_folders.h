#pragma once

#include "model/data/image/masked_images.h"

namespace moduscope {

/// The pairs of a folder that has one of images and one of masks, as Pascal VOC's does. Nothing
/// for any other folder.
std::optional<MaskPairs> pairsInFolder(const std::filesystem::path& folder);

/// Those that a list in Pascal VOC's ImageSets/Segmentation names. Nothing for any other file.
std::optional<MaskPairs> pairsInVocList(const std::filesystem::path& list);

} // namespace moduscope
