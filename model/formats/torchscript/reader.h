#pragma once

#include "model/formats/model_source.h"
#include "model/formats/tree_builder.h"

namespace moduscope::torchscript {

/// Reads a scripted or traced archive: its modules and tensors into `tree`, its code as the result.
std::shared_ptr<const Program> read(const ModelSource& source, TreeBuilder& tree, Origin& origin);

} // namespace moduscope::torchscript
