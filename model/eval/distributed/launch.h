#pragma once

#include "model/core/device.h"

#include <chrono>
#include <cstdint>
#include <optional>

namespace moduscope {

/// This process's place among those that torchrun, or a launcher like it, has started.
struct Launch {
    int rank = 0;
    int size = 1;
    int localRank = 0;
    /// Of the store that they meet at.
    std::string address;
    uint16_t port = 0;
    /// torchrun's agent serves the store. Otherwise rank 0 does.
    bool agentServes = false;
    /// How long another process may give no sign of life.
    std::chrono::seconds patience{120};

    /// Nothing unless all of torchrun's variables are set, for more than one process. Throws Error
    /// if they make no sense.
    static std::optional<Launch> fromEnvironment();

    bool isLast() const { return rank == size - 1; }
    bool servesStore() const { return rank == 0 && !agentServes; }
    /// chooseDevice(), except that "auto" and "cuda" give the GPU of the local rank.
    Device deviceFor(std::string_view request) const;
};

} // namespace moduscope
