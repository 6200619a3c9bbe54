#pragma once

#include "model/formats/model_file.h"
#include "model/formats/weights/item.h"

namespace moduscope::weights {

// Each is a FileFormat::readWeights.

/// What torch.save writes, in zip form or in a legacy form.
Item readCheckpoint(const ModelFile& source, Origin& origin, const Progress& progress);

Item readSafetensors(const ModelFile& source, Origin& origin, const Progress& progress);

/// The modules and tensors of a TorchScript archive, without compiling or running its code.
Item readScriptWeights(const ModelFile& source, Origin& origin, const Progress& progress);

/// Whether it is a .pt2 of PyTorch 2.8 or older, which pickled the weights.
bool isOldExport(const ModelFile& source);
Item readOldExport(const ModelFile& source, Origin& origin, const Progress& progress);

} // namespace moduscope::weights
