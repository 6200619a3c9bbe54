#pragma once

#include "model/formats/torchscript/archive.h"

namespace moduscope::torchscript {

/// Fills in Site::readers and Site::sources from a flattened graph and the sites of its operators.
void noteDataflow(const jit::Graph& graph,
                  const std::unordered_map<const jit::Node*, SiteId>& sites, Listing& listing);

} // namespace moduscope::torchscript
