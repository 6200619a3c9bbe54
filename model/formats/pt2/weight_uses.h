#pragma once

#include "model/formats/pt2/nodes.h"

namespace moduscope::pt2 {

/// Fills in Site::weights. The exporter reads a tied tensor under one name everywhere; each node
/// is first made to read it under the name nearest to its own module, so that an edit can tell
/// the uses apart. `views` has each stored tensor's viewIdentity().
void attributeWeights(Json& graphModule, const std::map<std::string, std::string>& views,
                      Listing& listing);

} // namespace moduscope::pt2
