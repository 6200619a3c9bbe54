#pragma once

// Private to the engine.

#include "model/base/disjoint_sets.h"
#include "model/base/progress.h"
#include "model/core/network.h"
#include "model/graph/rewrite.h"

namespace moduscope {

/// A place along an axis of one of the network's tensors.
using Channel = int;
/// What lies along one axis of a value. It is empty for an axis that is not followed, whose size
/// must therefore stay.
using Channels = std::vector<Channel>;

/// Which channels of a model can only go together, and what else changes if they do. Such a set
/// is a *unit*, and goes by one of its channels.
class Coupling {
public:
    struct TensorAxis {
        enum class Role { Other, Outputs, Inputs };

        TensorId tensor = 0;
        int64_t axis = 0;
        Channels channels;
        Role role = Role::Other;
        /// Above 1 for the inputs of a grouped convolution, where each stretch of axis 0 has its
        /// own stretch of `channels`.
        int64_t groups = 1;
    };

    /// A size in the code, which is the number of these channels that stay, over `divisor`.
    struct BakedSize {
        SiteId site = 0;
        Rewrite::Size size;
        Channels channels;
        int64_t divisor = 1;
        /// It becomes -1 instead, since it may also count samples or pixels.
        bool isInferred = false;
    };

    /// Channels whose equal parts must stay equal.
    struct Balance {
        Channels channels;
        int64_t parts = 1;
        std::string obstacle;
    };

    /// New channels, which belong to no tensor unless `axis` is the index of one of `axes`.
    Channels add(int64_t count, int axis = -1);
    Channel unitOf(Channel channel) { return m_units.rootOf(channel); }
    void join(Channel first, Channel second);
    /// `reason` follows the layer's name: "feeds the model's output".
    void pin(const Channels& channels, const std::string& reason);
    /// Empty if the channel's unit may go.
    const std::string& obstacleTo(Channel channel);
    /// Null for a channel that belongs to no tensor.
    TensorAxis* axisOf(Channel channel);

    std::vector<TensorAxis> axes;
    std::vector<BakedSize> sizes;
    std::vector<Balance> balances;

private:
    struct Entry {
        int axis = -1;
        /// An index into `m_obstacles`, which counts only for a unit's own channel.
        size_t obstacle = 0;
    };

    DisjointSets m_units;
    std::vector<Entry> m_entries;
    Strings m_obstacles = {""};
};

inline constexpr const char* feedsOutput = "feeds the model's output";

/// Runs the model once, and follows its channels from operator to operator.
Coupling findCoupling(const Network& network, const NamedTensors& inputs, const Progress& progress);

} // namespace moduscope
