#pragma once

#include "model/graph/listing.h"

#include <functional>

namespace moduscope {

struct Wrapper {
    std::string parent;
    /// "wrap_fn_<op>_<index>".
    std::string name;
    Module module;
};

/// Whether a module is one of the building blocks of torch.nn, whose insides are not shown.
bool isLibraryLeaf(std::string_view qualifiedType, bool hasChildren);

/// The functional wrappers of the modules for which `wanted` holds, in execution order.
std::vector<Wrapper> findWrappers(const Listing& listing,
                                  const std::function<bool(const std::string& path)>& wanted);

} // namespace moduscope
