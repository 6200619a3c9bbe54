#pragma once

#include "model/core/tree_builder.h"
#include "model/formats/model_source.h"

namespace moduscope::torchscript {

/// Reads a scripted or traced archive: its modules and tensors into `tree`, its code as the result.
std::shared_ptr<const Program> read(const ModelSource& source, TreeBuilder& tree,
                                    Strings& warnings);

} // namespace moduscope::torchscript
