#include "model/formats/operator_policy.h"

#include <algorithm>
#include <array>

// From all that LibTorch registers. tests/python/formats/test_trust.py fails when a new version
// registers a namespace, a class or an argument for a file that has not been looked at.

namespace moduscope {

bool reachesOutside(std::string_view name)
{
    constexpr auto operators = std::to_array<std::string_view>(
        {"aten::from_file", "aten::save", "aten::_print", "aten::dist_backward",
         "aten::get_gradients", "aten::to_here", "prim::rpc_async", "prim::rpc_remote",
         "prim::rpc_sync", "prim::PythonOp"});
    constexpr auto spaces =
        std::to_array<std::string_view>({"c10d", "_c10d_functional", "_c10d_functional_autograd",
                                         "_dtensor", "symm_mem", "debugprims"});
    return std::ranges::count(operators, name) > 0
        || std::ranges::count(spaces, name.substr(0, name.find("::"))) > 0;
}

bool isOutsideClass(std::string_view name)
{
    // The first loads a shared library.
    constexpr auto packages = std::to_array<std::string_view>({"__torch__.torch.classes._nnapi",
                                                               "__torch__.torch.classes.c10d",
                                                               "__torch__.torch.classes.dist_rpc"});
    return std::ranges::count(packages, name.substr(0, name.rfind('.'))) > 0;
}

} // namespace moduscope
