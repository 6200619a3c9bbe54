#pragma once

#include "model/core/tree_builder.h"
#include "model/formats/model_source.h"

namespace moduscope::pt2 {

/// Reads a torch.export archive: its modules and tensors into `tree`, its graph as the result.
std::shared_ptr<const Program> read(const ModelSource& source, TreeBuilder& tree, Origin& origin);

} // namespace moduscope::pt2
