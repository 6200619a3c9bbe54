#pragma once

#include "model/base/error.h"

#include <cstdint>
#include <functional>
#include <stop_token>

namespace moduscope {

/// How a long job tells how far it is, and learns that it should stop.
struct Progress {
    std::stop_token stop;
    /// Called on the job's thread.
    std::function<void(int64_t done, int64_t total)> onAdvance;

    /// Called likewise, by a job whose stages have names.
    std::function<void(const std::string& stage)> onStage;

    void throwIfCancelled() const
    {
        if (stop.stop_requested())
            throw Cancelled();
    }

    void advance(int64_t done, int64_t total) const
    {
        throwIfCancelled();
        if (onAdvance)
            onAdvance(done, total);
    }

    void announce(const std::string& stage) const
    {
        if (onStage)
            onStage(stage);
    }
};

} // namespace moduscope
