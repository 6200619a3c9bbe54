#pragma once

#include "model/core/network.h"

namespace moduscope {

/// A module, or one of its own parameters.
struct Part {
    size_t node = 0;
    /// An index into Outline::tensorNames().
    std::optional<size_t> name;

    bool operator==(const Part&) const = default;
};

/// Some of a network's parameters.
struct Portion {
    enum class State { Trainable, Frozen, Mixed, NotRecorded };

    int64_t parameters = 0;
    int64_t trainable = 0;
    bool hasFrozen = false;
    bool hasUnrecorded = false;
    bool hasUpdatingStatistics = false;

    State state() const;
    /// The weights stand still, yet training would change the outputs.
    bool drifts() const { return state() == State::Frozen && hasUpdatingStatistics; }
    Portion& operator+=(const Portion& other);
};

/// Divides the parameters among the modules. Unlike in Totals, a tied tensor belongs to its first
/// name alone, so that the parts add up to the whole.
class Breakdown {
public:
    explicit Breakdown(Snapshot network);

    const Snapshot& network() const { return m_network; }
    Portion of(const Part& part) const;
    /// The parts of a module that have a share: its own parameters, then its children.
    std::vector<Part> partsOf(size_t node) const;
    /// Where a part is accounted for: itself, else what it is tied to, else the module around it.
    Part placeOf(Part part) const;

private:
    Snapshot m_network;
    std::vector<Portion> m_byNode;
    /// By TensorId.
    std::vector<size_t> m_firstNames;
};

} // namespace moduscope
