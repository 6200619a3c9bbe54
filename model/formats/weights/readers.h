#pragma once

#include "model/base/zip_reader.h"
#include "model/formats/weights/item.h"

namespace moduscope::weights {

// Each reader tells the origin its format, the files that it mapped, and any warnings.

/// What torch.save writes, in zip form if there is an archive and else in a legacy form.
Item readCheckpoint(const std::filesystem::path& path, const ZipReader* archive, Origin& origin,
                    const Progress& progress);

Item readSafetensors(const std::filesystem::path& path, Origin& origin);

/// The modules and tensors of a TorchScript archive, without compiling or running its code.
Item readScriptWeights(const std::filesystem::path& path, const ZipReader& archive, Origin& origin,
                       const Progress& progress);

/// Whether it is a .pt2 of PyTorch 2.8 or older, which pickled the weights.
bool isOldExport(const ZipReader& archive);
Item readOldExport(const ZipReader& archive, Origin& origin, const Progress& progress);

} // namespace moduscope::weights
