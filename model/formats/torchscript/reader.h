#pragma once

#include "model/formats/model_source.h"
#include "model/formats/tree_builder.h"

namespace moduscope::torchscript {

/// The archive is whole, but LibTorch cannot load its code. Its weights may still be read.
class CannotCompile : public Error {
public:
    using Error::Error;
};

/// Reads a scripted or traced archive: its modules and tensors into `tree`, its code as the result.
std::shared_ptr<const Program> read(const ModelSource& source, TreeBuilder& tree,
                                    Strings& warnings);

/// Whether the archive has weights that are not parameters: constants, or packed by quantisation.
bool hidesWeights(const ZipReader& archive, const TreeBuilder& tree);

} // namespace moduscope::torchscript
