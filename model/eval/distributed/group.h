#pragma once

#include "model/base/progress.h"
#include "model/eval/distributed/launch.h"

#include <memory>
#include <thread>

namespace moduscope {

/// The processes of one launch. A thread of its own keeps in touch with the others, so a rank that
/// is busy is told from one that is gone, and no call here can get stuck on the network.
class RankGroup {
public:
    explicit RankGroup(Launch launch);
    /// Waits a few seconds at most for the others to learn how it has ended.
    ~RankGroup();
    RankGroup(const RankGroup&) = delete;
    RankGroup& operator=(const RankGroup&) = delete;

    const Launch& launch() const;

    /// Takes this rank's progress, and returns the sum over all as last heard. Throws Error if
    /// another rank has failed or is gone.
    int64_t advance(int64_t done);

    /// Waits until the last rank has everyone's message. That one gets them by rank, and the others
    /// get none. Meanwhile it reports the sum of the progress, out of `total`. Throws likewise.
    Strings gather(std::string message, const Progress& progress, int64_t total);

    /// Makes the other ranks fail, unless the messages have been gathered.
    void abandon(const std::string& cause);

private:
    class Line;

    std::shared_ptr<Line> m_line;
    std::thread m_thread;
};

} // namespace moduscope
