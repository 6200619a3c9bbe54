#pragma once

#include "model/formats/model_source.h"
#include "model/formats/tree_builder.h"

namespace moduscope::pt2 {

/// Reads a torch.export archive: its modules and tensors into `tree`, its graph as the result.
std::shared_ptr<const Program> read(const ModelSource& source, TreeBuilder& tree, Origin& origin);

} // namespace moduscope::pt2
