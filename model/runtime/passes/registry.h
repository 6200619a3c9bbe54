#pragma once

// Private to the engine: this header includes Torch.

#include "model/core/network.h"
#include "model/graph/graph.h"
#include "model/graph/program.h"

namespace moduscope::ir {

/// What the kernels are made for.
struct Target {
    at::Device device = at::kCPU;
    /// What convolutions and linear layers compute in, if not their own type.
    std::optional<at::ScalarType> reduced;
    /// Whether there is room for a second, packed copy of the weights.
    bool packsWeights = true;
    bool usesTf32 = false;
};

/// What a graph is for, which decides the passes that it goes through.
enum class Use {
    /// The file's operators, in its order: for capture, previews and exact evaluations.
    Exact,
    /// The same outputs, faster.
    Optimised,
    /// The same, but each layer stays a node of its own, whose time can be taken.
    Timed,
    /// A flat graph that updates the network's running statistics.
    Training,
};

/// Lowers the network's program, and runs the passes for that use. Throws UnsupportedGraph unless
/// the use is Exact. `taps` are those of GraphRequest.
Graph compile(const Network& network, const RunOptions& options, Use use,
              std::vector<bool> taps = {});

inline constexpr double reducedTolerance = 5e-2;

/// How far other kernels' outputs may be from those of the exact graph; see relativeError().
double toleranceOf(const Network& network, const RunOptions& options);

} // namespace moduscope::ir
