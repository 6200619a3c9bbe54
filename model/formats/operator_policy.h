#pragma once

#include <string_view>

namespace moduscope {

/// Whether an operator of this name reaches files or other processes. A model has no business
/// doing either, so no program that calls one is run.
inline bool reachesOutside(std::string_view name)
{
    return name == "save" || name == "from_file" || name == "rpc_async" || name == "rpc_sync"
        || name == "rpc_remote" || name == "breakpoint";
}

} // namespace moduscope
